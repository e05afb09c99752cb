// A key that hides a live variable is the one way in which a search can wrongly say "holds".
#pragma once

#include <string>
#include <vector>

#include "sim/search/automata/automata.hpp"
#include "sim/search/base/budget.hpp"

namespace walsim::sim {

// Proves the merges of each process against its exact states, or throws a ModelError that says
// which is wrong. Where it can do neither, it samples them, and returns a sentence on why.
[[nodiscard]] std::vector<std::string> audit_merges(Automata& automata, Budget& budget);

}  // namespace walsim::sim
