// Liveness and bounds, judged on the graph of all states.
#pragma once

#include "sim/search/base/budget.hpp"

namespace walsim::sim {

// Adds a violation or the bounds to `result`. The system must have liveness properties, and violate
// no other. Throws OutOfBudget.
void judge_on_graph(const Builder& build, const SearchOptions& options, Budget& budget,
                    SearchResult& result);

}  // namespace walsim::sim
