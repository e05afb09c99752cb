#include "sim/memory/relaxed_search.hpp"

#include "sim/memory/memory.hpp"

namespace walsim::sim {

SearchResult learning_loads(SearchFunction inner, const Builder& build,
                            const SearchOptions& options) {
  std::set<LateLoad> known;
  const Builder narrowed = [&](System& system) {
    build(system);
    if (auto* memory = system.find<Memory>()) memory->expect_only(known);
  };
  const Allowance for_all_attempts(options.limits());
  for (;;) {
    try {
      return inner(narrowed, options);
    } catch (const LateLoad& load) {
      known.insert(load);
    }
  }
}

}  // namespace walsim::sim
