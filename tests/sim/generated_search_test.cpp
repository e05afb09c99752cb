#include <gtest/gtest.h>

#include <map>

#include "sim/process/execution.hpp"
#include "sim/run/follow.hpp"
#include "sim/search/liveness/stopwatch.hpp"
#include "sim/search/search.hpp"
#include "sim/search/sets/owners.hpp"
#include "sim/search/sets/survey.hpp"
#include "tests/sim/brute_force.hpp"

namespace walsim::sim::generated {
namespace {

constexpr std::uint64_t kPrograms = 150;
constexpr std::uint64_t kGuardedPrograms = 200;
constexpr std::uint64_t kLittleWork = 400;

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
    EXPECT_TRUE(result.states <= expected.states || !result.is_count_exact);
    EXPECT_TRUE(options.reduce || result.states == expected.states);
    return;
  }
  EXPECT_TRUE(expected.violations.contains(result.violation->property));
  EXPECT_EQ(replay(builder(program), result.schedule), result.violation);
  EXPECT_TRUE(result.shortest || options.most_states_for_shortest == 0 ||
              result.violation->property == "deadlock");
  EXPECT_TRUE(!result.shortest || result.schedule.size() == expected.shortest());
}

// Its closings are broken off, it takes on threads, and with `reduce` it loosens its readers.
SearchOptions as_if_large(bool reduce, unsigned threads) {
  return {.strategy = Strategy::sets,
          .reduce = reduce,
          .threads = threads,
          .most_states_for_shortest = 0,
          .large_work = kLittleWork};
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
    expect_agreement(program, expected, as_if_large(false, 2));
    expect_agreement(program, expected, as_if_large(true, 3));
    expect_agreement(program, expected, {.large_work = kLittleWork});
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

bool has_cells_in_levels(const Program& program) {
  const SearchOptions options;
  Budget budget(options);
  Automata automata(builder(program));
  StateSpace space(automata, budget);
  const Survey survey(space, budget, space.initial());
  const Ownership ownership = guess_owners(automata, Symmetry(space, budget, false));
  return std::ranges::all_of(std::span(ownership.owners).first(kCells),
                             &std::optional<ProcessId>::has_value);
}

TEST(GeneratedPrograms, RingsWithoutAVectorAgreeWithBruteForce) {
  int without_vector = 0;
  int violated = 0;
  for (std::uint64_t seed = 0; seed < kPrograms / 2; ++seed) {
    SCOPED_TRACE(seed);
    const Program program = generate_ring(seed);
    const Reference expected(program);
    without_vector += has_cells_in_levels(program) ? 1 : 0;
    violated += expected.violations.empty() ? 0 : 1;
    for (const bool reduce : {false, true}) {
      expect_agreement(
          program, expected,
          {.strategy = Strategy::sets, .reduce = reduce, .most_states_for_shortest = 0});
      expect_agreement(program, expected, as_if_large(reduce, 2));
    }
  }
  EXPECT_GE(without_vector, kPrograms / 4);
  EXPECT_GE(violated, kPrograms / 20);
}

TEST(GeneratedPrograms, IndependentReadersAddStatesButChangeNoVerdict) {
  std::map<std::string, int> seen;
  for (std::uint64_t seed = 0; seed < kPrograms; ++seed) {
    SCOPED_TRACE(seed);
    const Program program = generate_watched(seed);
    expect_agreement(program, Reference(program), as_if_large(true, 1));
    const SearchResult exact = search(builder(program), {.strategy = Strategy::sets});
    if (exact.violation) {
      ++seen["a failure"];
      continue;
    }
    const SearchResult loose = search(builder(program), as_if_large(true, 1));
    EXPECT_EQ(search(builder(program), as_if_large(true, 2)).states, loose.states);
    EXPECT_TRUE(loose.is_count_exact ? loose.states == exact.states : loose.states >= exact.states);
    ++seen[loose.is_count_exact          ? "a false alarm"
           : loose.states > exact.states ? "more states"
                                         : "the same"];
  }
  for (const char* outcome : {"a failure", "a false alarm", "more states"})
    EXPECT_GE(seen[outcome], 2) << outcome;
}

// What stopwatches make of a program that has no other failure, unless they leave it to the graph.
std::optional<SearchResult> without_graph(const Builder& build) {
  std::optional<Stopwatches> stopwatches;
  SearchResult result = search_safety(
      without_liveness(build), {},
      [&](Automata& automata, StateCount /*states*/) { stopwatches.emplace(automata); });
  return stopwatches.value().decide(build, {}, result) ? std::optional(result) : std::nullopt;
}

TEST(GeneratedPrograms, StopwatchesAgreeWithTheGraph) {
  std::map<std::string, int> seen;
  for (std::uint64_t seed = 0; seed < kPrograms; ++seed) {
    SCOPED_TRACE(seed);
    const Builder build = builder(generate_indebted(seed));
    const SearchResult expected = search(build, {});
    if (expected.loop_start) ++seen["a loop"];
    const std::optional<SearchResult> result = without_graph(build);
    if (!result) continue;
    ASSERT_EQ(result->outcome, expected.outcome);
    EXPECT_TRUE(std::ranges::equal(result->worst_cases, expected.worst_cases, {}, &WorstCase::steps,
                                   &WorstCase::steps));
    ++seen[result->violation ? "a breach" : result->worst_cases.empty() ? "an end" : "a bound"];
  }
  for (const char* outcome : {"a loop", "a breach", "an end", "a bound"})
    EXPECT_GE(seen[outcome], 5) << outcome;
}

}  // namespace
}  // namespace walsim::sim::generated
