// Learns a process's edges from copies of its state at its nodes. That saves running it from its
// start for each edge, and the exception that would end it.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "sim/search/automata/restorable_run.hpp"

namespace walsim::sim {

// It keeps a limited amount of them, and drops the oldest first.
class Snapshots final : RestorableRun {
 public:
  // `nodes` are those of the process.
  Snapshots(System& system, ProcessId id, PlainMemory& plain, const std::vector<Node>& nodes);

  // Whether `plain` allows them at all.
  static bool are_possible(const PlainMemory& plain);

  // As SoloRun::answer() at that node, and it throws what `values` throws. If anything else is
  // amiss it gives no answer, now or later: a plain run can say what.
  std::optional<Behaviour> answer_at(NodeId node, Question question, CellValues values,
                                     std::span<const Code> choices);

  // The latest answer has led to this new node.
  void keep_for(NodeId node);

 private:
  void go_to(NodeId node);

  const std::vector<Node>& nodes_;
  ExactState root_;
  std::unordered_map<NodeId, ExactState> states_;
  std::deque<NodeId> oldest_first_;
  std::size_t words_ = 0;
  bool has_given_up_ = false;
};

}  // namespace walsim::sim
