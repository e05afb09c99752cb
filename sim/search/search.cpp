#include "sim/search/search.hpp"

#include "sim/process/fs/spare_files.hpp"
#include "sim/process/memory/memory.hpp"
#include "sim/search/liveness/liveness.hpp"

namespace walsim::sim {
namespace {

// Under `weak` this has far fewer states: it keeps old values only for loads that are known to
// follow another load, and starts again whenever it meets one more.
SearchResult learning_loads(const Builder& build, const SearchOptions& options) {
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
      return search_with_liveness(narrow(build), narrowed);
    } catch (const LateLoad& load) {
      known.insert(load);
    }
  }
}

}  // namespace

SearchResult search(const Builder& build, const SearchOptions& options) {
  SearchResult result;
  with_enough_files(build, [&](const Builder& roomy) {
    // A violation stands, though the search for a shorter trace may have lacked files.
    if (!result.violation) result = learning_loads(roomy, options);
  });
  return result;
}

}  // namespace walsim::sim
