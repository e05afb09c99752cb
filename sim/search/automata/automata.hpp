// Every process of a system as an automaton, learned as far as a search needs it.
#pragma once

#include <deque>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/search/automata/plain_memory.hpp"
#include "sim/search/automata/snapshots.hpp"

namespace walsim::sim {

// Only the thread that created it may learn. While it does not, any thread may read the nodes and
// edges. Edges stay where they are, but learning moves nodes. Whatever runs a process may throw
// OutOfBudget.
class Automata : Pinned {
 public:
  explicit Automata(const Builder& build);

  // Its cells hold whatever the latest run left in them. Every cell starts with the code 0.
  [[nodiscard]] const System& system() const { return system_; }
  [[nodiscard]] std::size_t cell_count() const { return system_.cells().size(); }
  [[nodiscard]] std::size_t process_count() const { return nodes_.size(); }

  [[nodiscard]] const std::vector<Node>& nodes(ProcessId id) const { return nodes_[index(id)]; }
  [[nodiscard]] const Node& node(ProcessId id, NodeId node) const { return nodes(id)[node]; }
  [[nodiscard]] const std::deque<Edge>& edges() const { return edges_; }

  // The most steps that any node's history has.
  [[nodiscard]] std::uint32_t depth(ProcessId id) const { return depths_[index(id)]; }

  // What a process has violated before its first step.
  [[nodiscard]] const std::optional<Violation>& failure_at_start() const { return first_failure_; }
  [[nodiscard]] std::vector<std::string> goals_missed() const;

  // Makes sure that follow() succeeds with these values, which must be ones that the process can
  // really meet at this node.
  void learn(ProcessId id, NodeId node, Question question, CellValues values);

  // The one edge for these values and choices, learned if need be. Missing choices are 0.
  const Edge& edge_for(ProcessId id, NodeId node, Question question, CellValues values,
                       std::span<const Code> choices);

  // The edges that lead to `node` on the history that stands for it.
  [[nodiscard]] Path history(ProcessId id, NodeId node) const;

  // The real process at `node`.
  std::unique_ptr<SoloRun> run_to(ProcessId id, NodeId node);

  // Whether this one value is enough to block the process. If so, the audits get an edge for it.
  bool is_blocked_by(ProcessId id, NodeId node, Input input);

  // For the proof, which runs the processes itself.
  [[nodiscard]] System& system_to_run() { return system_; }
  [[nodiscard]] PlainMemory& plain_memory() { return plain_memory_; }

  // Throws ModelError if any step has changed memory that is no cell, and blames the one at `node`.
  void refuse_plain_change(ProcessId id, NodeId node);

  // The codes that the edges learned so far write to that cell.
  [[nodiscard]] std::set<Code> values_written(const CellBase& cell) const;

  // These put `value` into the system's cell, so they are only for the thread that learns.
  void decode(std::size_t cell, Code value) const { system_.cells()[cell]->decode(value); }
  [[nodiscard]] std::string text_of(std::uint32_t cell, Code value) const;
  [[nodiscard]] Hash hash_of(std::uint32_t cell, Code value) const;
  template <class T>
  [[nodiscard]] T value_of(const Cell<T>& cell, Code value) const {
    decode(cell.id(), value);
    return cell.get();
  }

 private:
  // A process left at a node, whose next edge then needs no replay.
  struct Waiting {
    ProcessId id{};
    NodeId node = kRoot;
    std::unique_ptr<SoloRun> run;
  };

  void learn_edge(ProcessId id, NodeId from, Question question, CellValues values,
                  std::span<const Code> choices);
  Snapshots* snapshots_of(ProcessId id);
  const Edge& add_edge(Edge learned);
  NodeId find_or_add_node(ProcessId id, const Behaviour& seen, const Edge* origin);
  void refuse_endless_loop(const Edge& latest);
  void add_to_tree(const Edge& edge);
  std::unique_ptr<SoloRun> resume_at(ProcessId id, NodeId node);
  void leave_waiting(Waiting waiting);
  [[noreturn]] void not_deterministic(ProcessId id, const std::string& where) const;

  System system_;
  PlainMemory plain_memory_;
  std::vector<std::vector<Node>> nodes_;
  std::vector<std::unordered_map<Hash, NodeId>> by_key_;
  std::vector<std::uint32_t> depths_;
  std::deque<Edge> edges_;
  std::deque<Edge> blockages_;  // from is_blocked_by(); no search need ever meet them
  std::deque<Decision> decisions_;
  std::vector<bool> goals_reached_;
  std::optional<Violation> first_failure_;
  std::deque<Waiting> waiting_;
  std::vector<std::size_t> replays_;                   // by process
  std::vector<std::unique_ptr<Snapshots>> snapshots_;  // the same, once it has had many
};

}  // namespace walsim::sim
