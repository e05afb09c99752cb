#include "sim/search/proof/exact_search.hpp"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "sim/search/proof/exact_run.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kStepsForEachEdge = 200;
constexpr std::size_t kStepsBeforeNovelty = 50'000;
constexpr std::uint64_t kMostWaitingBytes = std::uint64_t{256} << 20U;

bool has_a_future(const Edge& edge) {
  const bool has_ended = edge.next_key == 0;
  return !edge.violation && !has_ended && std::ranges::count(edge.restarts, edge.process) == 0;
}

// Dead data, such as an array of old reads, can have too many combinations for the search to end.
// It then gets further by first taking states in which some word has a value new to the node.
class Novelty {
 public:
  bool is_novel(Hash shape, const std::vector<Word>& words) {
    auto [first, novel] = first_by_shape_.try_emplace(shape, words);
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (words[i] != first->second[i]) novel |= seen_.insert(mix(shape + i, words[i])).second;
    }
    return novel;
  }

 private:
  std::unordered_map<Hash, std::vector<Word>> first_by_shape_;
  std::unordered_set<Hash> seen_;
};

class ExactSearch {
 public:
  ExactSearch(Automata& automata, ProcessId id, Lookalikes& lookalikes, Budget& budget)
      : automata_(automata),
        id_(id),
        lookalikes_(lookalikes),
        budget_(budget),
        run_(automata.system_to_run(), id, automata.plain_memory(), lookalikes),
        states_by_node_(automata.nodes(id).size()) {}

  ExactResult run(std::size_t most_steps) {
    if (run_.process().next() != nullptr && run_.trouble() == nullptr) arrive(kRoot, {});
    while (!(novel_.empty() && familiar_.empty()) && steps_ < most_steps) {
      std::deque<Waiting>& queue = novel_.empty() ? familiar_ : novel_;
      const Waiting from = std::move(queue.front());
      queue.pop_front();
      waiting_bytes_ -= from.state.words.size() * sizeof(Word);
      if (!expand(from)) break;
    }
    if (!result_.parting.empty()) return result_;
    if (const char* trouble = run_.trouble()) return {.doubt = trouble};
    if (novel_.empty() && familiar_.empty() && !has_dropped_) return {};
    return {.doubt = "has too many exact states, most of them at [" + busiest_place() + "]"};
  }

 private:
  // How a state was first reached.
  struct Link {
    const Edge* edge = nullptr;
    std::size_t from = 0;
    const CellBase* lookalike = nullptr;
  };

  struct Waiting {
    NodeId node;
    std::size_t number;
    ExactState state;
  };

  bool expand(const Waiting& from) {
    return std::ranges::all_of(automata_.node(id_, from.node).edges, [&](const Edge* edge) {
      return lookalikes_.all_stand_ins(
          *edge, [&](std::span<const Write> stand_ins) { return take(from, *edge, stand_ins); });
    });
  }

  bool take(const Waiting& from, const Edge& edge, std::span<const Write> stand_ins) {
    budget_.tick();
    ++steps_;
    const Link link{&edge, from.number,
                    stand_ins.empty() ? nullptr : automata_.system().cells()[stand_ins[0].cell]};
    run_.restore(from.state);
    if (!run_.follows(edge, stand_ins) || automata_.plain_memory().change() != nullptr) {
      trace_back(link);
      return false;
    }
    if (run_.trouble() != nullptr) return false;
    if (has_a_future(edge)) arrive(edge.to, link);
    return true;
  }

  void arrive(NodeId node, const Link& link) {
    run_.save(latest_);
    const std::size_t bytes = latest_.words.size() * sizeof(Word);
    const Hash shape = mix(mix(node, bytes), latest_.heap_words);
    if (!seen_.insert(mix_bytes(shape, latest_.words.data(), bytes)).second) return;
    ++states_by_node_[node];
    const bool is_novel = steps_ < kStepsBeforeNovelty || novelty_.is_novel(shape, latest_.words);
    const std::uint64_t room = std::min(kMostWaitingBytes, budget_.most_bytes() / 8);
    if (waiting_bytes_ > (is_novel ? 2 * room : room)) {
      has_dropped_ = true;
      return;
    }
    waiting_bytes_ += bytes;
    (is_novel ? novel_ : familiar_).push_back({node, links_.size(), latest_});
    links_.push_back(link);
  }

  void trace_back(Link link) {
    for (; link.edge != nullptr; link = links_[link.from]) {
      result_.parting.push_back(link.edge);
      if (result_.lookalike == nullptr) result_.lookalike = link.lookalike;
    }
    std::ranges::reverse(result_.parting);
  }

  std::string busiest_place() {
    const auto node = std::ranges::max_element(states_by_node_) - states_by_node_.begin();
    return describe_step(automata_.run_to(id_, static_cast<NodeId>(node))->process());
  }

  Automata& automata_;
  ProcessId id_;
  Lookalikes& lookalikes_;
  Budget& budget_;
  ExactRun run_;
  ExactState latest_;
  std::unordered_set<Hash> seen_;
  std::vector<std::size_t> states_by_node_;
  std::deque<Link> links_;  // by state
  Novelty novelty_;
  std::deque<Waiting> novel_;
  std::deque<Waiting> familiar_;
  std::uint64_t waiting_bytes_ = 0;
  std::size_t steps_ = 0;
  bool has_dropped_ = false;
  ExactResult result_;
};

}  // namespace

ExactResult search_exact_states(Automata& automata, ProcessId id, Lookalikes& lookalikes,
                                Budget& budget, std::size_t patience) {
  // Whatever its start may throw must not be allocated on a heap that is then gone.
  automata.run_to(id, kRoot);
  std::size_t edges = 0;
  for (const Node& node : automata.nodes(id)) edges += node.edges.size();
  return ExactSearch(automata, id, lookalikes, budget).run(edges * kStepsForEachEdge + patience);
}

}  // namespace walsim::sim
