#pragma once

#include "sim/search/search.hpp"

namespace walsim::sim {

using SearchFunction = SearchResult (*)(const Builder&, const SearchOptions&);

// As `inner`, with the same verdict and a schedule that fits `build`. Under `weak` it has far
// fewer states: it keeps old values only for loads that are known to follow another load, and
// starts again whenever it meets one more.
SearchResult learning_loads(SearchFunction inner, const Builder& build,
                            const SearchOptions& options);

inline SearchResult search_learning_loads(const Builder& build, const SearchOptions& options) {
  return learning_loads(search, build, options);
}

}  // namespace walsim::sim
