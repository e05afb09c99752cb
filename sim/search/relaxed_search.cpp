#include "sim/search/relaxed_search.hpp"

#include "sim/process/memory/memory.hpp"

namespace walsim::sim {

SearchResult learning_loads(SearchFunction inner, const Builder& build,
                            const SearchOptions& options) {
  std::set<LateLoad> known;
  const auto narrow = [&](const Builder& whole) -> Builder {
    return [&known, whole](System& system) {
      whole(system);
      if (auto* memory = system.find<Memory>()) memory->expect_only(known);
    };
  };
  SearchOptions narrowed = options;
  for (auto& question : narrowed.inquiry) {
    if (auto* other = std::get_if<Builder>(&question)) *other = narrow(*other);
  }
  const Allowance for_all_attempts(options.limits());
  for (;;) {
    try {
      return inner(narrow(build), narrowed);
    } catch (const LateLoad& load) {
      known.insert(load);
    }
  }
}

}  // namespace walsim::sim
