// From a failing state back through the journal of the search by sets, to a run that reaches it.
#include <algorithm>
#include <stdexcept>

#include "sim/search/explicit/traversal.hpp"
#include "sim/search/sets/set_search.hpp"

namespace walsim::sim {
namespace {

// Appends steps of one process alone that lead from `from` to `to`, if there are any.
bool connect(StateSpace& space, Budget& budget, ProcessId id, const State& from, const State& to,
             Path& path) {
  for (Traversal walk(space, budget, from, Traversal::Paths::kept); walk.next();
       walk.reach_all(id)) {
    if (!std::ranges::equal(walk.state(), to)) continue;
    std::ranges::copy(walk.path(), std::back_inserter(path));
    return true;
  }
  return false;
}

// From each of `waypoints` to the next, only one process moves.
Path connect_all(StateSpace& space, Budget& budget, const std::vector<State>& waypoints) {
  Path path;
  for (std::size_t i = 1; i < waypoints.size(); ++i) {
    const auto connects = [&](ProcessId id) {
      return connect(space, budget, id, waypoints[i - 1], waypoints[i], path);
    };
    if (!std::ranges::any_of(space.automata().system().processes(), connects)) {
      throw std::logic_error("the search by sets took a step that no process can take");
    }
  }
  return path;
}

}  // namespace

std::optional<Finding> SetSearch::walk_back() {
  if (is_lucky()) return survey_.finding();
  if (!has_journal_ || !failure_) return std::nullopt;
  std::vector<State> waypoints{failing_};
  for (auto visit = static_cast<std::uint32_t>(visits_.size() - 1);;) {
    tidy();
    focus(visits_[visit].vector);
    State state = waypoints.back();
    const std::vector<Local> tuple = layout_.tuple_of(state);
    const State origin = narrow(visits_[visit].input, [&](Set subset) {
      return diagram_.contains(images_.close(subset), tuple);
    });
    for (Level level = 0; level < layout_.levels(); ++level) {
      layout_.put(level, layout_.local_in(level, origin), state);
      if (state != waypoints.back()) waypoints.push_back(state);
    }
    if (visit == 0) break;
    visit = find_sender(visit, waypoints);
  }
  std::ranges::reverse(waypoints);
  Path path = connect_all(space_, budget_, waypoints);

  // Symmetry may have renamed the process that fails.
  Successors next;
  space_.expand(waypoints.back(), next);
  const std::optional<Fault> failure = space_.failure(waypoints.back(), next);
  if (!failure) throw NotAlike();
  if (failure->step != nullptr) path.push_back(failure->step);
  return Finding{failure->property, std::move(path)};
}

// The first visit that delivered the last waypoint. Adds a state from which it did.
std::uint32_t SetSearch::find_sender(std::uint32_t visit, std::vector<State>& waypoints) {
  for (const Delivery delivery : deliveries_) {
    if (delivery.visit >= visit) break;
    if (delivery.target != visits_[visit].vector) continue;
    focus(visits_[delivery.visit].vector);
    const Set closed = images_.close(visits_[delivery.visit].input);
    const auto successors = images_.successors(closed);
    for (const Image image : std::vector(successors.begin(), successors.end())) {
      if (image.effect != kViolation && step_back(closed, image, waypoints)) return delivery.visit;
    }
  }
  throw std::logic_error("the search by sets holds a state that no visit delivered");
}

// If the last waypoint is an arrangement of a state in `image`, undoes that arrangement in all the
// waypoints, and adds a state of `set` that leads there.
bool SetSearch::step_back(Set set, Image image, std::vector<State>& waypoints) {
  const std::vector<Write>& writes = moves_.effect(image.effect).shared;
  State target = shared_;
  for (const Write write : writes) target[write.cell] = write.value;
  const Symmetry::Plan as_it_is{{}, {Symmetry::Swaps()}};
  const Symmetry::Plan* plan = symmetry_.plan(shared_, writes);
  for (const Symmetry::Swaps& swaps : (plan != nullptr ? *plan : as_it_is).arrangements) {
    const auto undo = [&](State& state) {
      for (auto swap = swaps.rbegin(); swap != swaps.rend(); ++swap) {
        state = symmetry_.renaming(*swap).state(state);
      }
    };
    State reached = waypoints.back();
    undo(reached);
    const std::vector<Local> tuple = layout_.tuple_of(reached);
    const auto has_it = [&](Image each) {
      return each.effect == image.effect && diagram_.contains(each.set, tuple);
    };
    if (layout_.shared_part(reached) != target || !has_it(image)) continue;
    std::ranges::for_each(waypoints, undo);
    waypoints.push_back(narrow(
        set, [&](Set subset) { return std::ranges::any_of(images_.successors(subset), has_it); }));
    return true;
  }
  return false;
}

// One state of `set` for which `leads_there` holds, found by halving level after level.
State SetSearch::narrow(Set set, FunctionRef<bool(Set)> leads_there) {
  std::vector<Local> head;
  while (set != kUnit) {
    std::span<const Branch> branches = diagram_.branches(set);
    while (branches.size() > 1) {
      const auto half = branches.first(branches.size() / 2);
      const bool in_half = leads_there(diagram_.prepend(head, diagram_.make(half)));
      branches = in_half ? half : branches.subspan(half.size());
    }
    head.push_back(branches[0].value);
    set = branches[0].rest;
  }
  return layout_.join(shared_, head);
}

}  // namespace walsim::sim
