// Failing runs of the automata, and how they are made fit to show.
#pragma once

#include <string>

#include "sim/search/explicit/state_space.hpp"

namespace walsim::sim {

// A run of the automata that violates `property`, in its last step or at rest after it.
struct Finding {
  std::string property;
  Path path;
};

// `path` leads to the state in which `fault` shows.
Finding finding_of(const Fault& fault, Path path);

// Shortens a run from `start`. If the budget runs out, `finding` is the shortest so far.
void shrink(Finding& finding, StateSpace& space, Budget& budget, const State& start);

// If the run ends in a deadlock, adds the fewest steps after which all who can get caught in it
// are, so that the whole cycle shows. Says whether it added any.
bool complete_deadlock(Finding& finding, StateSpace& space, Budget& budget, State start);

}  // namespace walsim::sim
