// Decides which cells leave the vector for a level, and the order of the levels. It goes by what
// the automata have learned so far; a poor guess costs time, but loses no state.
#pragma once

#include <optional>
#include <vector>

#include "sim/search/reductions/symmetry.hpp"

namespace walsim::sim {

// A system may name the process for the top level: one whose cells the others ask at most steps.
struct TopLevel {
  ProcessId process;
};

struct Ownership {
  std::vector<std::optional<ProcessId>> owners;  // by cell
  std::vector<ProcessId> order;                  // from the top level down
};

Ownership guess_owners(const Automata& automata, const Symmetry& symmetry);

}  // namespace walsim::sim
