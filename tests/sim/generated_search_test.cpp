#include <gtest/gtest.h>

#include <map>

#include "sim/process/execution.hpp"
#include "sim/run/follow.hpp"
#include "sim/search/search.hpp"
#include "tests/sim/brute_force.hpp"

namespace walsim::sim::generated {
namespace {

constexpr std::uint64_t kPrograms = 150;
constexpr std::uint64_t kGuardedPrograms = 200;

std::optional<Violation> replay(const Builder& build, const Schedule& schedule) {
  Execution run(build);
  follow_witness(run, {schedule});
  EXPECT_EQ(run.steps(), schedule.size());
  conclude(run, Moment::deadlock);
  return run.violation();
}

void expect_agreement(const Program& program, const Reference& expected,
                      const SearchOptions& options) {
  const SearchResult result = search(builder(program), options);
  ASSERT_EQ(result.outcome, expected.violations.empty() ? Outcome::holds : Outcome::violated);
  if (!result.violation) {
    EXPECT_LE(result.states, expected.states);
    EXPECT_TRUE(options.reduce || result.states == expected.states);
    return;
  }
  EXPECT_TRUE(expected.violations.contains(result.violation->property));
  EXPECT_EQ(replay(builder(program), result.schedule), result.violation);
  EXPECT_TRUE(result.shortest || options.most_states_for_shortest == 0 ||
              result.violation->property == "deadlock");
  EXPECT_TRUE(!result.shortest || result.schedule.size() == expected.shortest());
}

TEST(GeneratedPrograms, EverySearchAgreesWithBruteForce) {
  std::map<std::string, int> verdicts;
  for (std::uint64_t seed = 0; seed < kPrograms; ++seed) {
    SCOPED_TRACE(seed);
    const Program program = generate(seed);
    const Reference expected(program);
    for (const auto& [property, steps] : expected.violations) ++verdicts[property];
    if (expected.violations.empty()) ++verdicts["holds"];
    expect_agreement(program, expected, {.strategy = Strategy::bfs, .reduce = false, .threads = 2});
    for (const bool reduce : {false, true}) {
      expect_agreement(
          program, expected,
          {.strategy = Strategy::sets, .reduce = reduce, .most_states_for_shortest = 0});
    }
    if (!expected.violations.empty()) expect_agreement(program, expected, {});
  }
  for (const char* verdict : {"holds", "step", "rest", "deadlock"}) {
    EXPECT_GE(verdicts[verdict], 5) << verdict;
  }
}

TEST(GeneratedPrograms, ReductionsChangeNoVerdict) {
  int violated = 0;
  int reduced = 0;
  for (std::uint64_t seed = 0; seed < kGuardedPrograms; ++seed) {
    SCOPED_TRACE(seed);
    const Builder build = builder(generate_guarded(seed));
    SearchOptions options{.strategy = Strategy::sets, .most_states_for_shortest = 0};
    const SearchResult with = search(build, options);
    options.reduce = false;
    const SearchResult without = search(build, options);
    ASSERT_EQ(with.outcome, without.outcome);
    if (with.violation) {
      ++violated;
      EXPECT_EQ(replay(build, with.schedule), with.violation);
    } else if (with.states < without.states) {
      ++reduced;
    }
  }
  EXPECT_GE(violated, kGuardedPrograms / 8);
  EXPECT_GE(reduced, kGuardedPrograms / 4);
}

}  // namespace
}  // namespace walsim::sim::generated
