// Whether a change of settings matters to what a search has seen.
#pragma once

#include "sim/search/automata/automata.hpp"

namespace walsim::sim {

// False if the processes of `other` do on every learned edge just what those of `automata` do.
// Cells go by their names, so one that no step touches makes no difference.
bool behaves_differently(const Automata& automata, const Builder& other);

}  // namespace walsim::sim
