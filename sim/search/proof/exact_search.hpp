// Holds one automaton against the exact states of its process. If every state that the learned
// edges lead to follows all the edges of its node, then no merge has hidden anything.
#pragma once

#include <string>

#include "sim/search/automata/automata.hpp"
#include "sim/search/base/budget.hpp"
#include "sim/search/proof/lookalikes.hpp"

namespace walsim::sim {

// The merges are proved if there is neither a parting nor a doubt.
struct ExactResult {
  Path parting{};                       // from the root; the process does not follow its last edge
  const CellBase* lookalike = nullptr;  // on that path, it read a stand-in for a value of this cell
  std::string doubt{};                  // completes "the process ..."
};

// It gives up after `patience` steps more than an automaton of that size should need.
ExactResult search_exact_states(Automata& automata, ProcessId id, Lookalikes& lookalikes,
                                Budget& budget, std::size_t patience);

}  // namespace walsim::sim
