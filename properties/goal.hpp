// Making a must-happen event out of a fact.
#pragma once

#include "model/wal/facts.hpp"
#include "properties/on_server.hpp"

namespace walsim::properties {

// The `attach` of a goal that is reached by any Event, on any server, for which `condition` holds.
template <class Event, class Condition>
auto reached_when(Condition condition) {
  return [condition](sim::System& system, sim::GoalId goal) {
    system.on<Event>([condition, goal](const Event& event) {
      if (condition(event)) sim::reach(goal);
    });
    return !model::servers_of(system).empty();
  };
}

// The same with no condition.
template <class Event>
auto reached_by() {
  return reached_when<Event>([](const Event& /*event*/) { return true; });
}

}  // namespace walsim::properties
