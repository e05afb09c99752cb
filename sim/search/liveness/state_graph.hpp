// Every state of a system and every step between them, with what liveness properties see of each.
#pragma once

#include <unordered_map>
#include <vector>

#include "sim/process/obligation.hpp"
#include "sim/search/explicit/state_space.hpp"
#include "sim/search/liveness/graph.hpp"

namespace walsim::sim {

// It keeps no states: a vertex's arcs are in the order of its successors, which is enough to find a
// walk's steps again.
class StateGraph : Pinned {
 public:
  // What building and analysing the graph takes, for a system of a few processes.
  static constexpr std::uint64_t kBytesPerState = 110;

  // Explores from `start`, where no step may fail. Throws OutOfBudget.
  StateGraph(StateSpace& space, Budget& budget, State start,
             std::vector<const Cell<Tickets>*> watched);

  [[nodiscard]] const Graph& graph() const { return graph_; }

  // States in which the watched cells hold the same values are in the same situation.
  using Situation = std::uint32_t;
  [[nodiscard]] Situation situation_of(Vertex vertex) const { return situation_of_[vertex]; }
  [[nodiscard]] Situation situation_count() const {
    return static_cast<Situation>(situations_.size());
  }
  [[nodiscard]] Tickets value_in(Situation situation, const Cell<Tickets>& cell) const;

  // The steps of a walk from the start.
  [[nodiscard]] Schedule schedule_along(const Walk& walk) const;

 private:
  void note_situation(StateView state);

  StateSpace& space_;
  State start_;
  std::vector<const Cell<Tickets>*> watched_;
  Graph graph_;
  std::vector<Situation> situation_of_;
  std::vector<std::vector<Tickets>> situations_;
  std::unordered_map<Hash, Situation> situations_by_hash_;
};

}  // namespace walsim::sim
