// The search by sets on several threads.
#include <gtest/gtest.h>

#include "properties/bench.hpp"
#include "sim/config/experiment.hpp"
#include "sim/search/search.hpp"

namespace walsim::sim {
namespace {

SearchResult on_threads(unsigned threads, const Experiment& experiment) {
  const Builder build = [&](System& system) {
    experiment.build(system);
    properties::watch_bench_ring_pageaddr(system);
  };
  return search(build, {.strategy = Strategy::sets,
                        .reduce = false,
                        .threads = threads,
                        .most_states_for_shortest = 0,
                        .large_work = 20'000});
}

TEST(SharedSearch, CountsWhatSpinCounts) {
  const Experiment ring = Experiment("bench-ring").with({{"pages", "4"}, {"walsenders", "1"}});
  const Experiment commit = Experiment("two-phase-commit").with({{"managers", "5"}});
  for (const unsigned threads : {2U, 5U}) {
    EXPECT_EQ(on_threads(threads, ring).states, 29'306U);
    EXPECT_EQ(on_threads(threads, commit).states, 8'832U);
  }
}

TEST(SharedSearch, FindsTheTraceThatOneThreadFinds) {
  const Experiment ring = Experiment("bench-ring").with({{"walsenders", "1"}, {"read_path", "v4"}});
  const SearchResult alone = on_threads(1, ring);
  ASSERT_EQ(alone.outcome, Outcome::violated);
  EXPECT_EQ(on_threads(3, ring).schedule, alone.schedule);
}

}  // namespace
}  // namespace walsim::sim
