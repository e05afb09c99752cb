// The reductions against the full search, on the real model. Every search here is by sets, so that
// no random run finds a violation on a reduced search's behalf.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "cli/input/bug.hpp"
#include "cli/input/built_in.hpp"
#include "cli/run/checker.hpp"
#include "sim/fuzz/cases.hpp"
#include "sim/search/sets/set_search.hpp"

namespace walsim::cli {
namespace {

// A violation's trace has been run directly by the time that this returns.
Report by_sets(const Scenario& scenario, bool reduce) {
  return check(scenario,
               {.strategy = sim::Strategy::sets, .reduce = reduce, .most_states_for_shortest = 0},
               scenario.name);
}

// With each simplification that it allows.
Scenario simplified(Scenario scenario) {
  for (const char* name : {"walsenders_poll", "coarse_writers"}) {
    if (!scenario.experiment.settings.has(name)) continue;
    const sim::Experiment simpler = scenario.experiment.with({{name, "on"}});
    if (sim::try_building(simpler)) scenario.experiment = simpler;
  }
  return scenario;
}

// Threads, independent readers and stopwatches, almost from the start.
Report as_if_large(const Scenario& scenario) {
  return check(scenario,
               {.strategy = sim::Strategy::sets,
                .threads = 2,
                .most_states_for_shortest = 0,
                .most_states_for_graph = 0,
                .large_work = 100'000},
               scenario.name);
}

void expect_either_way(const Scenario& scenario, Verdict expected) {
  const Report full = by_sets(scenario, false);
  const Report large = as_if_large(simplified(scenario));
  EXPECT_EQ(verdict_name(full.verdict), verdict_name(expected)) << "without reductions";
  EXPECT_EQ(verdict_name(by_sets(scenario, true).verdict), verdict_name(expected)) << "with them";
  EXPECT_EQ(verdict_name(large.verdict), verdict_name(expected)) << "with those of a large search";
  EXPECT_TRUE(std::ranges::equal(large.worst_cases, full.worst_cases, {}, &sim::WorstCase::steps,
                                 &sim::WorstCase::steps));
}

class KnownBug : public testing::TestWithParam<std::string> {};

TEST_P(KnownBug, HasTheSameVerdictsWithAndWithoutReductions) {
  const Bug bug = load_bug(GetParam());
  expect_either_way(bug.scenario_with(bug.faulty, bug.property), Verdict::violated);
  for (const WrongFix& fix : bug.wrong_fixes) {
    SCOPED_TRACE(fix.name);
    expect_either_way(bug.scenario_with(fix.settings, fix.property), Verdict::violated);
  }
  expect_either_way(bug.scenario_with(bug.fixed), Verdict::holds);
  for (const OtherFix& fix : bug.other_fixes) {
    SCOPED_TRACE(fix.name);
    expect_either_way(bug.scenario_with(fix.settings), Verdict::holds);
  }
}

INSTANTIATE_TEST_SUITE_P(All, KnownBug, testing::ValuesIn(sim::Registry<BugFile>::names()),
                         [](const testing::TestParamInfo<std::string>& bug) {
                           std::string name = bug.param;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

Scenario scenario(const std::string& name, const std::vector<Assignment>& settings) {
  Scenario result = load_scenario(name);
  result.apply(settings);
  return result;
}

// A whole search by sets, without fusion.
struct Explored {
  Explored(const Scenario& scenario, bool use_symmetry)
      : automata(scenario.experiment.builder()), symmetry(space, budget, use_symmetry) {
    sets.run();
    EXPECT_FALSE(sets.violated());
  }

  sim::SearchOptions options;
  sim::Budget budget{options};
  sim::Automata automata;
  sim::StateSpace space{automata, budget};
  sim::Symmetry symmetry;
  sim::Survey survey{space, budget, space.initial()};
  sim::SetSearch sets{space, budget, survey, symmetry, {}};
};

// States and vectors.
std::pair<sim::StateCount, std::size_t> explore(const Scenario& scenario, bool use_symmetry) {
  Explored all(scenario, use_symmetry);
  return {all.sets.states(), all.sets.vectors().all().size()};
}

TEST(AlikeWalsenders, SymmetryLosesNoState) {
  Scenario three = scenario("wakeup", {{"walsenders", "3", ""}, {"wakeup", "cv-recheck", ""}});
  three.experiment.properties = {"no-lost-wakeup"};
  const auto [states, vectors] = explore(three, false);
  const auto [same_states, fewer_vectors] = explore(three, true);
  EXPECT_EQ(same_states, states);
  EXPECT_LT(fewer_vectors * 3, vectors);
}

// The values that readers can find together in the ring, the files and the positions.
std::set<sim::Hash> sights(const Scenario& scenario) {
  Explored explored(scenario, false);
  const sim::Automata& automata = explored.automata;
  sim::SetSearch& sets = explored.sets;
  std::vector<std::uint32_t> cells;
  for (const sim::CellBase* cell : automata.system().cells()) {
    for (const char* start : {"pages", "xlblocks", "pg_wal", "log", "lastRemoved"}) {
      if (cell->name().starts_with(start)) cells.push_back(static_cast<std::uint32_t>(cell->id()));
    }
  }
  std::set<sim::Hash> all;
  sim::State shared;
  for (sim::VectorId id = 0; id < sets.vectors().all().size(); ++id) {
    sets.vectors().load(id, shared);
    sim::Hash sight = 0;
    for (const std::uint32_t cell : cells)
      sight = sim::mix(sight, automata.hash_of(cell, shared[cell]));
    all.insert(sight);
  }
  return all;
}

TEST(Simplifications, ShowReadersTheSameWal) {
  const std::vector<std::vector<Assignment>> sizes{
      {{"inserters", "2", ""}, {"workload", "commit:8168 async:8168 commit:8168", ""}},
      {{"checkpoints", "1", ""},
       {"wal_writer", "off", ""},
       {"workload", "commit:8168 commit:16336", ""}}};
  for (const std::vector<Assignment>& size : sizes) {
    Scenario whole = scenario("stale-fd", size);
    whole.apply({{"read_path", "v7", ""}});
    const Scenario simpler = simplified(whole);
    ASSERT_EQ(simpler.experiment.settings.text("coarse_writers"), "on");
    ASSERT_EQ(simpler.experiment.settings.text("walsenders_poll"), "on");
    const std::set<sim::Hash> expected = sights(whole);
    EXPECT_GT(expected.size(), 100U);
    EXPECT_TRUE(sights(simpler) == expected);
  }
}

// Billions of states. The failure needs one walsender, so shrinking must leave the other out.
TEST(BeyondBreadthFirst, ATraceIsFoundAndShrunk) {
  const Report report = by_sets(
      scenario("stale-fd",
               {{"read_path", "v4", ""}, {"walsenders", "2", ""}, {"walsenders_poll", "off", ""}}),
      true);
  ASSERT_EQ(report.verdict, Verdict::violated);
  EXPECT_EQ(report.failure()->violation.property, "no-stale-fd");
  EXPECT_EQ(report.shortest, false);
  const auto moves = [&](const std::string& process) {
    return std::ranges::count(report.trace->steps, process, &sim::TraceStep::process) != 0;
  };
  EXPECT_NE(moves("walsender1"), moves("walsender2"));
}

}  // namespace
}  // namespace walsim::cli
