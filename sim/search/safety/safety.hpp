// The first part of search(): one pass for violations that show in a step or at rest.
#pragma once

#include "sim/search/automata/automata.hpp"
#include "sim/search/base/options.hpp"

namespace walsim::sim {

// Is called if all holds, and the automata have every step that a run can take and no other.
using Inspection = std::function<void(Automata& automata, StateCount states)>;

SearchResult search_safety(const Builder& build, const SearchOptions& options,
                           const Inspection& inspect = {});

}  // namespace walsim::sim
