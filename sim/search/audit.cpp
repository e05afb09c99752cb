#include "sim/search/audit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/base/errors.hpp"
#include "sim/base/text.hpp"
#include "sim/run/execution.hpp"
#include "sim/search/proof/exact_search.hpp"

namespace walsim::sim {
namespace {

constexpr std::uint64_t kSeed = 1;
constexpr std::size_t kContinuationSteps = 48;
constexpr std::size_t kLeastContinuations = 256;  // small automata get several for each merge
constexpr std::size_t kStepsOfAllSamples = 10'000'000;
constexpr std::size_t kMostWalks = 48;
constexpr std::size_t kStepsOfAllWalks = 20'000;
constexpr std::size_t kStepsWithoutNews = 400;
constexpr std::size_t kThoroughness = 20;
constexpr std::size_t kPatience = 1'000'000;

std::string describe(const Automata& automata, const Behaviour& seen) {
  const auto cells = automata.system().cells();
  std::vector<std::string> parts;
  for (const Input& input : seen.inputs) {
    parts.push_back(input.is_choice() ? fmt::format("chooses {}", input.value)
                                      : fmt::format("reads {} = {}", cells[input.cell]->name(),
                                                    automata.text_of(input.cell, input.value)));
  }
  if (seen.how != Readiness::ready) parts.emplace_back(seen.moves() ? "times out" : "stays");
  for (const Write& write : seen.writes) {
    parts.push_back(fmt::format("writes {} = {}", cells[write.cell]->name(),
                                automata.text_of(write.cell, write.value)));
  }
  if (seen.violation) parts.push_back("violates " + seen.violation->property);
  return parts.empty() ? "touches no cell" : join(parts, ", ");
}

bool merges(const Automata& automata, const Edge& edge) {
  return edge.moves() && automata.node(edge.process, edge.to).origin != &edge;
}

// Whether the process, brought to the start of `path` on that node's own history, follows it.
bool follows(Automata& automata, std::span<const Edge* const> path) {
  const auto run = automata.run_to(path[0]->process, path[0]->from);
  return std::all_of(path.begin(), path.end(), [&](const Edge* e) { return run->repeats(*e); });
}

// `path` is a run of one process, whose last edge the real code does not follow. To blame is a
// merge from before which that is so, and from after which it is not.
[[noreturn]] void blame(Automata& automata, std::span<const Edge* const> path) {
  std::size_t first = 0;
  for (std::size_t followed = path.size(); first + 1 < followed;) {
    const std::size_t middle = std::midpoint(first, followed);
    (follows(automata, path.subspan(middle)) ? followed : first) = middle;
  }
  path = path.subspan(first);
  const ProcessId id = path[0]->process;
  const auto run = automata.run_to(id, path[0]->from);
  const std::string before = describe_step(run->process());
  const std::string merged = describe_step(automata.run_to(id, path[0]->to)->process());
  for (const Edge* edge : path.first(path.size() - 1)) run->retraces(*edge);
  const std::string parted = describe_step(run->process());
  run->repeats(*path.back());
  const std::string one = describe(automata, run->latest());
  const std::string other = describe(automata, *path.back());
  const std::string& name = automata.system().name(id);
  if (path.size() == 1) {
    throw ModelError(fmt::format("{} is not deterministic: at {}, it once {} and once {}", name,
                                 parted, other, one));
  }
  throw ModelError(fmt::format(
      "{} hides a live variable from its key. Two histories merge between [{}] and [{}], but {} "
      "step(s) later, at [{}], {}. Look between the first two for a sim::at() that leaves out a "
      "live value, or a value that leaves a function or scope other than as its result",
      name, before, merged, path.size() - 1, parted,
      one == other ? fmt::format("both {} and go on to different states", one)
                   : fmt::format("one {} and the other {}", one, other)));
}

// `path` is a run of one process from its start.
void blame_if_parting(Automata& automata, const Path& path) {
  const auto run = automata.run_to(path[0]->process, kRoot);
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (!run->repeats(*path[i])) blame(automata, std::span(path).first(i + 1));
  }
}

void continue_at_random(Automata& automata, const Edge& merge, Random& random) {
  const auto run = automata.run_to(merge.process, merge.from);
  Path path;
  for (const Edge* edge = &merge; path.size() < kContinuationSteps;) {
    path.push_back(edge);
    if (!run->repeats(*edge)) blame(automata, path);
    const Path& edges = automata.node(merge.process, edge->to).edges;
    if (edge->violation || edge->how == Readiness::finished || edges.empty()) return;
    edge = edges[random.below(edges.size())];
  }
}

// The real system, made to take the same steps as the automata.
class Twin final : Execution {
 public:
  Twin(System& system, Automata& automata)
      : Execution(system), automata_(automata), paths_(automata.process_count()) {
    observes_cells = true;
    keeps_keys = true;
    start();
  }

  using Execution::check_deadlock;
  using Execution::violation;

  void take(const Edge& edge) {
    paths_[index(edge.process)].push_back(&edge);
    written_.clear();
    const bool agrees = step(edge.move()) == edge.how && violation() == edge.violation &&
                        wrote_the_same(edge) &&
                        (!edge.restarts.empty() || process(edge.process).key() == edge.next_key);
    if (!agrees) explain(edge.process);
    for (const ProcessId victim : edge.restarts) paths_[index(victim)].clear();
  }

  // Compares who is waiting, and what the checks at rest say.
  void compare(StateView state, const Successors& expected) {
    const auto value_of = [&](std::uint32_t cell) { return state[cell]; };
    for (const ProcessId id : system().processes()) {
      const Node& node = automata_.node(id, state[automata_.cell_count() + index(id)]);
      follow(node.step, value_of, [&](const Edge& edge) {
        if (edge.how != readiness(id)) explain(id, edge);
      });
      if (!expected.at_rest || !node.has_check || violation()) continue;
      process(id).check_at_rest();
      follow(node.check, value_of, [&](const Edge& edge) {
        if (edge.violation != violation()) explain(id, edge);
      });
    }
  }

 private:
  void will_write(CellBase& cell) override { written_.emplace_back(&cell, cell.hash()); }

  bool wrote_the_same(const Edge& edge) {
    for (const Write& write : edge.writes) {
      const CellBase* cell = system().cells()[write.cell];
      if (cell->hash() != automata_.hash_of(write.cell, write.value)) return false;
      std::erase_if(written_, [&](const auto& each) { return each.first == cell; });
    }
    while (!written_.empty()) {
      const auto [cell, before] = written_.front();
      if (cell->hash() != before) return false;
      std::erase_if(written_, [cell = cell](const auto& each) { return each.first == cell; });
    }
    return true;
  }

  [[noreturn]] void explain(ProcessId id, const Edge& last) {
    paths_[index(id)].push_back(&last);
    explain(id);
  }

  [[noreturn]] void explain(ProcessId id) {
    const Path& path = paths_[index(id)];
    blame_if_parting(automata_, path);
    throw ModelError(fmt::format(
        "{} is not deterministic: at {}, it behaves differently alone and beside the others. "
        "Processes and monitors may share state only through cells",
        system().name(id), describe_step(automata_.run_to(id, path.back()->from)->process())));
  }

  Automata& automata_;
  std::vector<Path> paths_;  // by process, since it last started
  std::vector<std::pair<const CellBase*, Hash>> written_;
};

// Stays with one process for a while, and for as long as that leads to new nodes: a loop whose
// keys never merge then soon shows.
const Edge* pick(const Path& steps, const Edge* last, bool stay, Random& random) {
  Path own;
  if (last != nullptr && stay) {
    std::copy_if(steps.begin(), steps.end(), std::back_inserter(own),
                 [&](const Edge* step) { return step->process == last->process; });
  }
  const Path& among = own.empty() ? steps : own;
  return among[random.below(among.size())];
}

struct Walk {
  Path path;
  std::optional<Fault> failure;
};

Walk walk(const Builder& build, StateSpace& space, const Schedule& prefix, Random& random) {
  System system;
  {
    // A builder may give a global a new block, which the automata's processes then use too.
    const HookScope scope(&Ledger::lasting());
    build(system);
  }
  Automata& automata = space.automata();
  Twin twin(system, automata);
  State state = space.initial();
  for (const Move& move : prefix) {
    if (const Edge* edge = space.take(state, move)) twin.take(*edge);
  }
  const std::uint32_t turn = 1U << random.below(6);
  Walk result;
  Successors next;
  for (std::size_t stale = 0; stale < kStepsWithoutNews; ++stale) {
    const std::size_t known = automata.edges().size();
    space.expand(state, next);
    twin.compare(state, next);
    result.failure = space.failure(state, next);
    if (result.failure || next.steps.empty()) break;
    const bool is_news = automata.edges().size() != known;
    if (is_news) stale = 0;
    const Edge* last = result.path.empty() ? nullptr : result.path.back();
    const bool stay = random.below(turn) != 0 || (is_news && turn > 4);
    result.path.push_back(pick(next.steps, last, stay, random));
    twin.take(*result.path.back());
    space.apply(state, next, *result.path.back());
  }
  return result;
}

// Runs the edges that join a known node on their own histories, and from there a random
// continuation.
void sample_merges(Automata& automata, ProcessId id, Budget& budget) {
  Path merging;
  for (const Edge& edge : automata.edges()) {
    if (edge.process == id && merges(automata, edge) && !edge.violation && edge.next_key != 0) {
      merging.push_back(&edge);
    }
  }
  if (merging.empty()) return;
  Random random(kSeed);
  const std::size_t affordable = kStepsOfAllSamples / (automata.depth(id) + kContinuationSteps);
  const std::size_t samples = std::max(std::min(merging.size(), affordable), kLeastContinuations);
  for (std::size_t i = 0; i < samples; ++i) {
    budget.check();
    continue_at_random(automata, *merging[i * merging.size() / samples], random);
  }
}

// Throws ModelError, unless plain execution has nothing to show for it.
void explain_parting(Automata& automata, const ExactResult& result) {
  const Edge& last = *result.parting.back();
  automata.refuse_plain_change(last.process, last.from);
  blame_if_parting(automata, result.parting);
  if (result.lookalike == nullptr) return;
  throw ModelError(fmt::format(
      "{} hides a live variable from its key: it behaves differently at [{}] after reading two "
      "values of {} that count as equal. Add the missing member to their fields() and ==",
      automata.system().name(last.process),
      describe_step(automata.run_to(last.process, last.from)->process()),
      result.lookalike->name()));
}

// For each process, what stands in the way of a proof, if anything.
std::vector<std::string> prove_merges(Automata& automata, Budget& budget) {
  std::vector<std::string> doubts(automata.process_count());
  Lookalikes lookalikes;
  std::size_t patience = kPatience;
  std::size_t known = 0;
  do {
    known = lookalikes.size();
    for (const ProcessId id : automata.system().processes()) {
      std::string& doubt = doubts[index(id)];
      if (!doubt.empty()) continue;
      const ExactResult result = search_exact_states(automata, id, lookalikes, budget, patience);
      budget.check();
      doubt = result.doubt;
      if (!result.parting.empty()) {
        explain_parting(automata, result);
        doubt = "keeps state that cannot be saved and put back";
      }
      if (doubt.empty() && !lookalikes.overflowed.empty()) {
        doubt =
            fmt::format("writes too many values of {} that count as equal", lookalikes.overflowed);
      }
      lookalikes.overflowed.clear();
      // Others of its kind are likely to follow.
      if (!doubt.empty()) patience = std::max(patience / 2, kPatience / 8);
    }
  } while (lookalikes.size() != known);
  return doubts;
}

}  // namespace

std::vector<std::string> audit_merges(Automata& automata, Budget& budget) {
  const char* obstacle = automata.plain_memory().obstacle();
  const std::vector<std::string> doubts =
      obstacle == nullptr ? prove_merges(automata, budget) : std::vector<std::string>();
  std::vector<std::string> reasons;
  if (obstacle != nullptr)
    reasons.push_back(fmt::format("merges were only sampled, as {}", obstacle));
  for (const ProcessId id : automata.system().processes()) {
    if (obstacle == nullptr && doubts[index(id)].empty()) continue;
    sample_merges(automata, id, budget);
    if (obstacle != nullptr) continue;
    reasons.push_back(fmt::format("the merges of {} were only sampled, as it {}",
                                  automata.system().name(id), doubts[index(id)]));
  }
  return reasons;
}

std::optional<Finding> audit_walks(const Builder& build, StateSpace& space, Budget& budget,
                                   const Schedule& prefix, Walks walks) {
  const std::size_t effort = walks == Walks::thorough ? kThoroughness : 1;
  Random random(kSeed * effort);
  for (std::size_t done = 0, steps = 0;
       done < kMostWalks * effort && steps < kStepsOfAllWalks * effort; ++done) {
    budget.check();
    Walk result = walk(build, space, prefix, random);
    steps += result.path.size();
    if (!result.failure) continue;
    if (result.failure->step != nullptr) result.path.push_back(result.failure->step);
    return Finding{result.failure->property, std::move(result.path)};
  }
  return std::nullopt;
}

Violation confirm(const Builder& build, Automata& automata, const Finding& finding) {
  System system;
  build(system);
  Twin twin(system, automata);
  const SearchOptions unlimited;
  Budget budget(unlimited);
  StateSpace space(automata, budget);
  State state = space.initial();
  for (const Edge* edge : finding.path) {
    twin.take(*edge);
    space.apply(state, {}, *edge);
  }
  if (!twin.violation()) {
    Successors next;
    space.expand(state, next);
    twin.compare(state, next);
    if (next.at_rest) twin.check_deadlock();
  }
  if (const std::optional<Violation>& violation = twin.violation()) return *violation;
  throw ModelError("direct execution does not confirm the violation of " + finding.property +
                   " that the search found");
}

}  // namespace walsim::sim
