// The first part of search(): one pass for violations that show in a step or at rest.
#pragma once

#include "sim/search/base/options.hpp"

namespace walsim::sim {

SearchResult search_safety(const Builder& build, const SearchOptions& options);

}  // namespace walsim::sim
