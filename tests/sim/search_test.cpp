#include "sim/search/search.hpp"

#include <gtest/gtest.h>

#include "sim/base/errors.hpp"
#include "sim/base/memory_use.hpp"
#include "sim/base/sanitizers.hpp"
#include "sim/config/experiment.hpp"
#include "sim/process/cell.hpp"
#include "sim/shrink/moves.hpp"

namespace walsim::sim {
namespace {

constexpr Timer kTimer{"timer"};

// Two processes add 1 without a lock, and a third looks at the sum when they are done.
void lost_update(System& system) {
  auto& sum = system.make<Cell<int>>(system, "sum");
  auto& done = system.make<Cell<int>>(system, "done");
  for (const char* name : {"a", "b"}) {
    system.spawn(name, [&] {
      sum.store(sum.load() + 1);
      done.update([](int& count) { ++count; });
    });
  }
  system.spawn("judge", [&] {
    done.await([](int count) { return count == 2; });
    if (sum.load() != 2) fail("adds-up", "an update was lost");
  });
}

// `subject` runs beside a process that counts `input` up to 2.
Builder beside_a_counter(std::function<void(Cell<int>& input, Cell<int>& output)> subject) {
  return [subject = std::move(subject)](System& system) {
    auto& input = system.make<Cell<int>>(system, "input");
    auto& output = system.make<Cell<int>>(system, "output");
    system.spawn("counter", [&] {
      input.store(1);
      input.store(2);
    });
    system.spawn("subject", [&, subject] { subject(input, output); });
  };
}

SIM_FUNCTION(void, Forgetful, Cell<int>& input, Cell<int>& output) {
  const int value = input.load();
  at("forgets the value");
  for (int i = 0; i < 5; ++i) output.store(0);
  output.store(value);
}

SIM_FUNCTION(void, LoadInto, Cell<int>& input, int& result) { result = input.load(); }

Builder huge_ring() {
  Experiment experiment("bench-ring");
  experiment.settings.set("pages", "24");
  experiment.settings.set("walsenders", "8");
  return experiment.builder();
}

class EitherSearch : public testing::TestWithParam<Strategy> {
 protected:
  static SearchResult run(const Builder& build, SearchOptions options = {}) {
    options.strategy = GetParam();
    options.threads = 2;
    return search(build, options);
  }

  static std::string complaint(const Builder& build) {
    try {
      run(build);
    } catch (const ModelError& error) {
      return error.what();
    }
    return "none";
  }
};

#define EXPECT_MENTIONS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

TEST_P(EitherSearch, AnAuditNamesTheMergeThatHidesAVariable) {
  const std::string message = complaint(beside_a_counter(std::cref(Forgetful)));
  EXPECT_MENTIONS(message, "subject hides a live variable");
  EXPECT_MENTIONS(message, "between [load of input in Forgetful] and [store of output in Forg");
  EXPECT_MENTIONS(message, "6 step(s) later");
}

TEST_P(EitherSearch, AnAuditCatchesAResultPassedByReference) {
  const auto subject = [](Cell<int>& input, Cell<int>& output) {
    int value = 0;
    LoadInto(input, value);
    output.store(value);
  };
  EXPECT_MENTIONS(complaint(beside_a_counter(subject)), "[load of input in LoadInto]");
}

TEST_P(EitherSearch, AnAuditCatchesAVariableThatOnlyACheckAtRestUses) {
  const auto subject = [](Cell<int>& input, Cell<int>& output) {
    const int value = input.load();
    at("forgets the value");
    const WhenAtRest check([&] {
      if (value == 1) fail("rest", "saw 1");
    });
    output.await([](int set) { return set != 0; });
  };
  EXPECT_MENTIONS(complaint(beside_a_counter(subject)), "hides a live variable");
}

// Random walks do not get 30 alternations in a row, so this is for the audit of merges alone.
TEST_P(EitherSearch, AnAuditCatchesAHiddenVariableOnARareHistory) {
  const auto subject = [](Cell<int>& input, Cell<int>& output) {
    for (std::uint32_t i = 0; i < 30; ++i) {
      if (atomic({.operation = "guess"}, [] { return choose("bit", 2); }) != i % 2) return;
    }
    scope([&] {
      const std::uint32_t value = atomic({.operation = "guess"}, [] { return choose("bit", 2); });
      at("forgets the value");
      input.load();
      output.store(static_cast<int>(value));
    });
  };
  EXPECT_MENTIONS(complaint(beside_a_counter(subject)), "hides a live variable");
}

TEST_P(EitherSearch, StateOutsideCellsIsReported) {
  int runs = 0;
  const auto subject = [&](Cell<int>&, Cell<int>& output) { output.store(++runs); };
  EXPECT_MENTIONS(complaint(beside_a_counter(subject)), "subject is not deterministic");
}

TEST_P(EitherSearch, ALoopWithoutAtIsReported) {
  const auto subject = [](Cell<int>& input, Cell<int>&) {
    while (input.load() != 3) sleep(kTimer);
  };
  EXPECT_MENTIONS(complaint(beside_a_counter(subject)), "histories of subject never merge");
}

TEST_P(EitherSearch, AWaitThatATimeoutEndsIsNoDeadlock) {
  const auto system_with = [](bool releases) {
    return [releases](System& system) {
      auto& flag = system.make<Cell<bool>>(system, "flag");
      system.forbid_deadlock("no-deadlock");
      system.spawn("waiter", [&] { flag.await([](bool set) { return set; }); });
      system.spawn("poller", [&, releases] {
        for (int round = 0;; round = (round + 1) % 8) {
          at("poll", round);
          sleep(kTimer);
          if (releases && round == 7) flag.store(true);
        }
      });
    };
  };
  EXPECT_EQ(run(system_with(true)).outcome, Outcome::holds);
  EXPECT_EQ(run(system_with(false)).violation,
            (Violation{"no-deadlock", "waiter waits for ever on flag"}));
}

TEST_P(EitherSearch, ReportsTheGoalsThatNoRunReaches) {
  const SearchResult result = run([](System& system) {
    auto& cell = system.make<Cell<int>>(system, "cell");
    const std::array goals{system.add_goal("0"), system.add_goal("1"), system.add_goal("2")};
    system.spawn("writer", [&] { cell.store(1); });
    system.spawn("reader", [&, goals] { reach(goals.at(static_cast<std::size_t>(cell.load()))); });
  });
  EXPECT_EQ(result.goals_missed, std::vector<std::string>{"2"});
}

TEST_P(EitherSearch, StartsAfterAPrefix) {
  const Move a{ProcessId{0}};
  const Move b{ProcessId{1}};
  EXPECT_EQ(run(lost_update, {.prefix = {a, a}}).outcome, Outcome::holds);
  const Schedule schedule = run(lost_update, {.prefix = {b, a}}).schedule;
  ASSERT_EQ(schedule.size(), 8);
  EXPECT_EQ(Schedule(schedule.begin(), schedule.begin() + 2), (Schedule{b, a}));
  EXPECT_THROW(run(lost_update, {.prefix = {Move{ProcessId{2}}}}), InputError);
}

TEST_P(EitherSearch, RunsOutOfTime) {
  const SearchResult result = run(huge_ring(), {.max_seconds = 0.2});
  EXPECT_EQ(result.outcome, Outcome::incomplete);
  EXPECT_MENTIONS(result.why_incomplete, "time budget");
  EXPECT_MENTIONS(result.why_incomplete, "try fewer than");
}

TEST_P(EitherSearch, RunsOutOfMemory) {
  const SearchResult result =
      run(huge_ring(), {.max_memory_bytes = resident_bytes() + (std::uint64_t{24} << 20U)});
  EXPECT_EQ(result.outcome, Outcome::incomplete);
  EXPECT_MENTIONS(result.why_incomplete, "memory budget");
}

TEST_P(EitherSearch, KeepsItsCountWhenInterrupted) {
  std::atomic<bool> interrupted = false;
  const auto stop = [&](const Progress& progress) { interrupted = progress.states > 0; };
  const SearchResult result = run(huge_ring(), {.interrupted = &interrupted, .on_progress = stop});
  EXPECT_EQ(result.outcome, Outcome::incomplete);
  EXPECT_EQ(result.why_incomplete, "interrupted");
  EXPECT_GT(result.states, 0);
}

TEST_P(EitherSearch, SaysEarlyThatItWillNotFinish) {
#if defined(SIM_ASAN) || defined(SIM_TSAN)
  GTEST_SKIP() << "the search is too slow here to get far enough for a forecast";
#endif
  std::atomic<bool> interrupted = false;
  std::string warning;
  const auto stop = [&](const Progress& progress) {
    warning = progress.warning;
    interrupted = !warning.empty();
  };
  const SearchResult result =
      run(huge_ring(), {.max_seconds = 6, .interrupted = &interrupted, .on_progress = stop});
  EXPECT_EQ(result.why_incomplete, "interrupted");
  EXPECT_MENTIONS(warning, "likely to need more than");
  EXPECT_MENTIONS(warning, "less work for");
}

INSTANTIATE_TEST_SUITE_P(Search, EitherSearch, testing::Values(Strategy::bfs, Strategy::sets));

TEST(Preemptions, ALostUpdateNeedsOne) {
  EXPECT_EQ(search(lost_update, {.max_preemptions = 0}).outcome, Outcome::holds);
  EXPECT_EQ(search(lost_update, {.max_preemptions = 1}).outcome, Outcome::violated);
  EXPECT_THROW(search(lost_update, {.strategy = Strategy::sets, .max_preemptions = 1}), InputError);
}

TEST(Preemptions, AGoalBeyondTheBoundIsMissed) {
  const auto build = [](System& system) {
    auto& flag = system.make<Cell<bool>>(system, "flag");
    const GoalId goal = system.add_goal("seen");
    system.spawn("blinker", [&flag] {
      flag.store(true);
      flag.store(false);
    });
    system.spawn("watcher", [&flag, goal] {
      if (flag.load()) reach(goal);
    });
  };
  EXPECT_EQ(search(build, {.max_preemptions = 0}).goals_missed.size(), 1);
  EXPECT_EQ(search(build, {.max_preemptions = 1}).goals_missed.size(), 0);
}

TEST(Shrink, KeepsOnlyTheMovesAndChoicesThatMatter) {
  const Move noise{ProcessId{0}, {1}};
  Schedule schedule(100, noise);
  schedule[17] = {ProcessId{1}, {2, 3}};
  schedule[80] = {ProcessId{2}};
  shrink(schedule, [](const Schedule& candidate) -> std::optional<Schedule> {
    bool armed = false;
    for (const Move& move : candidate) {
      armed |= move.process == ProcessId{1} && move.choices[1] == 3;
      if (armed && move.process == ProcessId{2}) return candidate;
    }
    return std::nullopt;
  });
  EXPECT_EQ(schedule, (Schedule{{ProcessId{1}, {0, 3}}, {ProcessId{2}}}));
}

}  // namespace
}  // namespace walsim::sim
