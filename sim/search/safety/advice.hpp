// What to tell the user of a search that is too large.
#pragma once

#include <string>

#include "sim/search/automata/automata.hpp"
#include "sim/search/base/options.hpp"

namespace walsim::sim {

// Such as "try less work for inserter". Empty if there is no process.
std::string what_to_shrink(const Automata& automata, const SearchOptions& options);

}  // namespace walsim::sim
