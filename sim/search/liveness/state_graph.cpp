#include "sim/search/liveness/state_graph.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/search/explicit/traversal.hpp"

namespace walsim::sim {

StateGraph::StateGraph(StateSpace& space, Budget& budget, State start,
                       std::vector<const Cell<Tickets>*> watched)
    : space_(space), start_(std::move(start)), watched_(std::move(watched)) {
  if (space.automata().process_count() > kMostGraphProcesses) {
    throw OutOfBudget(fmt::format("there are more than {} processes", kMostGraphProcesses));
  }
  for (Traversal walk(space, budget, start_); walk.next();) {
    note_situation(walk.state());
    const Path& steps = walk.successors().steps;
    if (graph_.arcs.size() + steps.size() >= UINT32_MAX) {
      throw OutOfBudget("there are more steps than it can number");
    }
    make_room_in(graph_.arcs, steps.size());
    for (std::size_t i = 0; i < steps.size(); ++i) {
      graph_.arcs.push_back({walk.reach(i), static_cast<std::uint8_t>(steps[i]->process),
                             steps[i]->how == Readiness::timeout});
    }
    graph_.first_arc.push_back(static_cast<ArcId>(graph_.arcs.size()));
  }
}

void StateGraph::note_situation(StateView state) {
  Hash digest = 0;
  for (const CellBase* cell : watched_) digest += slot_hash(cell->id(), state[cell->id()]);
  const auto [found, is_new] = situations_by_hash_.try_emplace(digest, situation_count());
  situation_of_.push_back(found->second);
  if (!is_new) return;
  std::vector<Tickets>& values = situations_.emplace_back();
  for (const Cell<Tickets>* cell : watched_) {
    values.push_back(space_.automata().value_of(*cell, state[cell->id()]));
  }
}

Tickets StateGraph::value_in(Situation situation, const Cell<Tickets>& cell) const {
  const auto place = std::ranges::find(watched_, &cell) - watched_.begin();
  return situations_[situation].at(static_cast<std::size_t>(place));
}

Schedule StateGraph::schedule_along(const Walk& walk) const {
  Path path;
  State state = start_;
  Vertex at = 0;
  Successors successors;
  for (const ArcId id : walk) {
    space_.expand(state, successors);
    path.push_back(successors.steps[id - graph_.first_arc[at]]);
    space_.apply(state, successors, *path.back());
    at = graph_.arcs[id].to;
  }
  return schedule_of(path);
}

}  // namespace walsim::sim
