#include "sim/base/limits.hpp"

#include <gtest/gtest.h>

#include "sim/base/errors.hpp"
#include "sim/base/threads.hpp"
#include "sim/process/fs/filesystem.hpp"
#include "sim/search/safety/safety.hpp"
#include "sim/search/search.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/replay.hpp"

namespace walsim::sim {
namespace {

Builder one_process_with(std::function<void(Cell<int>&)> body) {
  return [body = std::move(body)](System& system) {
    auto& cell = system.make<Cell<int>>(system, "cell");
    system.spawn("lone", [&cell, body] { body(cell); });
  };
}

TEST(Limits, AnInnerAllowanceCannotOutlastTheOuter) {
  const Allowance outer({.max_seconds = 1e-9});
  const Allowance inner({.max_seconds = 100});
  EXPECT_EQ(why_cut_short([] { check_limits(); }), "the time budget of 1e-09 s ran out");
}

TEST(Limits, OnlyThreadsThatShareAnAllowanceAreUnderIt) {
  const std::atomic<bool> interrupted = true;
  const Allowance allowance({.interrupted = &interrupted});
  in_parallel(2, [&](std::size_t thread) {
    EXPECT_EQ(limit_met().has_value(), thread == 0);
    const Allowance::Share share(allowance);
    EXPECT_EQ(limit_met(), Limit::interrupt);
  });
}

TEST(Limits, OvertimeIsShort) {
  const std::atomic<bool> interrupted = true;
  const Allowance allowance({.max_memory_bytes = 1, .interrupted = &interrupted});
  const Overtime overtime;
  EXPECT_EQ(limit_met(), std::nullopt);
  EXPECT_THROW(make_room(std::uint64_t{1} << 30U), OutOfBudget);
  while (!limit_met()) continue;
  EXPECT_EQ(limit_met(), Limit::interrupt);
}

TEST(Limits, LearningAStepWithEndlessChoicesEnds) {
  const Builder build = one_process_with([](Cell<int>&) {
    atomic({.operation = "toss"}, [] {
      for (int i = 0; i < 60; ++i) choose("coin", 2);
    });
  });
  const SearchResult result = search(build, {.max_seconds = 0.2});
  EXPECT_EQ(result.outcome, Outcome::incomplete);
  EXPECT_TRUE(result.why_incomplete.starts_with("the time budget")) << result.why_incomplete;
}

TEST(Limits, ALongLoopOnTheSameValuesIsNoFaultIfItEnds) {
  const Builder build = one_process_with([](Cell<int>& cell) {
    for (int i = 0; i < 11'000; ++i) cell.load();
  });
  EXPECT_EQ(search(build, {}).outcome, Outcome::holds);
}

TEST(Limits, AnEndlessLoopIsAFaultThoughItsValuesChange) {
  const Builder build = one_process_with([](Cell<int>& cell) {
    for (;;) cell.store(cell.load() + 1);
  });
  EXPECT_THROW(search(build, {}), ModelError);
}

TEST(Limits, ASearchThatLacksFilesSaysSoOrGetsMore) {
  const Builder build = [](System& system) {
    auto& files = system.make<FileSystem<int, int>>(system, "folder", std::size_t{2});
    system.spawn("writer", [&files] {
      for (int name = 0; name < 100; ++name) files.create(name);
    });
  };
  SearchResult result = search_safety(build, {});
  EXPECT_EQ(result.outcome, Outcome::incomplete);
  EXPECT_TRUE(result.why_incomplete.starts_with("the engine's limit of 2 files"));
  result = search(build, {});
  EXPECT_EQ(result.outcome, Outcome::holds);
}

TEST(Limits, ATraceWithDetailsOnlyAtItsEndReplaysInFull) {
  const Builder build = one_process_with([](Cell<int>& cell) {
    for (int i = 1; i <= 5; ++i) cell.store(i);
    fail("never-ends", "it ended");
  });
  const Schedule schedule(5, Move{});
  const Trace whole = record(build, schedule);
  const Trace lean = record(build, schedule, 2);
  EXPECT_TRUE(lean.steps.at(2).effects.empty());
  EXPECT_EQ(lean.steps.at(3), whole.steps.at(3));
  EXPECT_EQ(replay_exactly(build, lean).trace, whole);
}

}  // namespace
}  // namespace walsim::sim
