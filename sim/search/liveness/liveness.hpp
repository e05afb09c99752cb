// Liveness and bounds, over every interleaving.
#pragma once

#include "sim/search/base/options.hpp"

namespace walsim::sim {

// If no other property is violated and the system has liveness properties, goes on to judge those.
// Throws InputError for options under which that would be unsound.
SearchResult search_with_liveness(const Builder& build, const SearchOptions& options);

}  // namespace walsim::sim
