// Liveness and bounds, over every interleaving.
#pragma once

#include "sim/search/base/options.hpp"

namespace walsim::sim {

using SafetySearch = SearchResult (*)(const Builder&, const SearchOptions&);

// Runs `safety`. If all holds and the system has liveness properties, goes on to judge those on the
// graph of all states. Throws InputError for options under which that would be unsound.
SearchResult search_with_liveness(const Builder& build, const SearchOptions& options,
                                  SafetySearch safety);

}  // namespace walsim::sim
