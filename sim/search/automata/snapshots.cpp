#include "sim/search/automata/snapshots.hpp"

#include <algorithm>

namespace walsim::sim {
namespace {

constexpr std::size_t kMostSnapshotWords = (std::size_t{24} << 20U) / sizeof(Word);

// A replay from a snapshot has not followed its edges.
struct Astray {};

}  // namespace

Snapshots::Snapshots(System& system, ProcessId id, PlainMemory& plain,
                     const std::vector<Node>& nodes)
    : RestorableRun(system, id, plain, Identity::key),
      nodes_(nodes),
      has_given_up_(trouble() != nullptr || process().next() == nullptr) {
  heap().statics = &plain;
  if (!has_given_up_) save(root_);
}

// The counts of shared pointers would be put back under the feet of other runs.
bool Snapshots::are_possible(const PlainMemory& plain) {
  return plain.obstacle() == nullptr && plain.shared_counts().empty();
}

// From the nearest node on its history that has a snapshot.
void Snapshots::go_to(NodeId node) {
  Path rest;
  NodeId start = node;
  for (; start != kRoot && !states_.contains(start); start = rest.back()->from)
    rest.push_back(nodes_[start].origin);
  restore(start == kRoot ? root_ : states_.at(start));
  for (auto edge = rest.rbegin(); edge != rest.rend(); ++edge) {
    {
      const HookScope scope(&heap());
      if (!retraces(**edge)) throw Astray();
    }
    leave_step();
  }
  if (rest.empty()) return;
  if (process().key() != nodes_[node].key) throw Astray();
  keep_for(node);
}

std::optional<Behaviour> Snapshots::answer_at(NodeId node, Question question, CellValues values,
                                              std::span<const Code> choices) {
  if (has_given_up_) return std::nullopt;
  std::exception_ptr refusal;
  const auto value_of = [&](std::uint32_t cell) {
    const HookScope none(nullptr);
    try {
      return values(cell);
    } catch (...) {
      refusal = std::current_exception();
      throw;
    }
  };
  std::optional<Behaviour> seen;
  plain().accept_variables();
  try {
    go_to(node);
    {
      const HookScope scope(&heap());
      answer(question, value_of, choices);
    }
    seen = latest();
  } catch (...) {
    forget_touches();
  }
  plain().compare();
  leave_step();
  if (refusal) {
    heap().trouble = nullptr;  // the engine's doing, and gone with the next restore()
    std::rethrow_exception(refusal);
  }
  has_given_up_ = !seen || trouble() != nullptr;
  return has_given_up_ ? std::nullopt : seen;
}

void Snapshots::keep_for(NodeId node) {
  // A process that has ended has no stack.
  if (trouble() != nullptr || process().next() == nullptr) return;
  ExactState& state = states_[node];
  save(state);
  state.words.shrink_to_fit();
  words_ += state.words.size();
  oldest_first_.push_back(node);
  for (; words_ > kMostSnapshotWords; oldest_first_.pop_front()) {
    words_ -= states_.extract(oldest_first_.front()).mapped().words.size();
  }
}

}  // namespace walsim::sim
