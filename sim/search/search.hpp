// Exhaustive search: every interleaving of a system.
#pragma once

#include "sim/search/base/options.hpp"

namespace walsim::sim {

// Safety and then liveness, under any memory model and with as many files as it takes. Throws
// ModelError if an audit finds that the model is not deterministic or hides a variable.
SearchResult search(const Builder& build, const SearchOptions& options);

}  // namespace walsim::sim
