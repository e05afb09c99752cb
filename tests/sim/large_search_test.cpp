// What a search does once it has grown: it learns from snapshots, loosens its readers, or gives way
// to the breadth-first search.
#include <gtest/gtest.h>

#include <numeric>

#include "sim/base/errors.hpp"
#include "sim/base/hooks.hpp"
#include "sim/search/search.hpp"

namespace walsim::sim {
namespace {

constexpr int kLastTick = 30;

// A reader takes two looks at a clock. So each of its nodes has many edges, and it keeps the looks
// on its heap. It calls `at_last` if both show the last tick, and then ends.
Builder two_looks(void (*at_last)()) {
  return [at_last](System& system) {
    auto& clock = system.make<Cell<int>>(system, "clock");
    system.spawn("clock", [&] {
      for (int tick = 1; tick <= kLastTick; ++tick) clock.store(tick);
    });
    system.spawn("reader", [&, at_last] {
      for (;;) {
        at("top");
        std::vector<int> looks{clock.load()};
        looks.push_back(clock.load());
        atomic({.operation = "judge"}, [&] {
          if (looks[0] > looks[1]) fail("order", "");
          if (looks[0] == kLastTick) at_last();
        });
        if (looks[0] == kLastTick) return;
      }
    });
  };
}

// With no random run ahead of it, the last tick comes late.
SearchResult tick_by_tick(void (*at_last)()) {
  return search(two_looks(at_last), {.strategy = Strategy::bfs});
}

// At each tick the reader is at its top, or has one look or two; and at the last it may have ended.
constexpr int kTicks = kLastTick + 1;
constexpr StateCount kStatesOfTwoLooks =
    kTicks + kTicks * (kTicks + 1) / 2 + kTicks * (kTicks + 1) * (kTicks + 2) / 6 + 1;

TEST(Snapshots, LearnTheSameAsReplays) {
  EXPECT_EQ(tick_by_tick([] {}).states, kStatesOfTwoLooks);
  EXPECT_EQ(tick_by_tick([] { fail("late", std::string(100, 'x')); }).violation,
            (Violation{"late", std::string(100, 'x')}));
}

TEST(Snapshots, AllowALateStaticButNoOtherChange) {
  if (Hooks::obstacle() != nullptr) GTEST_SKIP() << Hooks::obstacle();
  const auto initialize = [] {
    static const std::vector<int> table(100, 1);
    if (std::reduce(table.begin(), table.end()) != 100) fail("table", "");
  };
  EXPECT_EQ(tick_by_tick(initialize).outcome, Outcome::holds);
  const auto count = [] {
    static volatile int calls = 0;
    calls = calls + 1;
  };
  EXPECT_THROW(tick_by_tick(count), ModelError);
  EXPECT_THROW(tick_by_tick([] { throw 1; }), ModelError);
}

// The flag goes up and down before the value is set, or else stays down and leaves the value at 1.
// In between the vectors are the same, so a loosened reader that has seen the flag can meet the 1.
Builder two_histories(const std::function<void(System&)>& prepare, void (*if_both)()) {
  return [=](System& system) {
    auto& flag = system.make<Cell<bool>>(system, "flag");
    auto& value = system.make<Cell<int>>(system, "value");
    system.spawn("writer", [&] {
      const bool raises = atomic({.operation = "choose"}, [] { return choose("raise", 2) == 1; });
      if (raises) flag.store(true);
      flag.store(false);
      value.store(value.load() + (raises ? 2 : 1));
    });
    system.spawn("meddler", [&] { flag.store(flag.load() && value.load() == 3); });
    system.spawn("reader", [&, if_both] {
      flag.await([](bool is_up) { return is_up; });
      if (value.load() == 1) if_both();
    });
    prepare(system);
  };
}

SIM_FUNCTION(void, see_both, int /*unused*/) {}

TEST(IndependentReaders, SayThatTheirCountIsTooHigh) {
  const Builder build = two_histories([](System&) {}, [] {});
  const SearchResult loose = search(build, {.strategy = Strategy::sets, .large_work = 0});
  EXPECT_FALSE(loose.is_count_exact);
  EXPECT_GT(loose.states, search(build, {}).states);
  EXPECT_TRUE(
      search(build, {.strategy = Strategy::sets, .reduce = false, .large_work = 0}).is_count_exact);
}

TEST(IndependentReaders, RaiseNoFalseAlarm) {
  for (void (*alarm)() : {+[] { fail("both", ""); }, +[] { throw 1; }}) {
    const SearchResult result =
        search(two_histories([](System&) {}, alarm), {.strategy = Strategy::sets, .large_work = 0});
    EXPECT_EQ(result.outcome, Outcome::holds);
    EXPECT_TRUE(result.is_count_exact);
  }
}

TEST(IndependentReaders, ReachNoEventAndRunNoPatchThatRunsCannot) {
  SearchOptions options{.strategy = Strategy::sets, .large_work = 0};
  const auto add_goal = [](System& system) { system.add_goal("both"); };
  EXPECT_EQ(search(two_histories(add_goal, [] { reach(GoalId{0}); }), options).goals_missed.size(),
            1U);

  const Builder patched = two_histories(
      [](System& system) { system.replace(see_both, [](int) {}); }, [] { see_both(0); });
  System system;
  patched(system);
  options.inquiry = {key_of(system.patches().front())};
  EXPECT_EQ(search(patched, options).answers, Answers{0});
}

// Each step of two counters changes a shared cell, so a vector has few states. A third process
// takes two private steps, which only the search by sets would fuse.
void shared_counter(System& system) {
  auto& counter = system.make<Cell<int>>(system, "counter");
  for (const int stride : {1, 7}) {
    system.spawn("by" + std::to_string(stride), [&counter, stride] {
      for (;;) {
        at("top");
        counter.update([&](int& value) { value = (value + stride) % 500; });
      }
    });
  }
  system.spawn("idler", [] {
    wait({.operation = "first"});
    wait({.operation = "second"});
  });
}

TEST(SmallSets, AreLeftToTheBreadthFirstSearch) {
  EXPECT_EQ(search(shared_counter, {.strategy = Strategy::sets, .large_work = 100'000}).states,
            2U * 500);
  EXPECT_EQ(search(shared_counter, {.large_work = 100'000}).states, 3U * 500);
}

TEST(Counts, StopAtTheLargestNumber) {
  const auto toggles = [](int processes) {
    const auto build = [processes](System& system) {
      for (int i = 0; i < processes; ++i)
        system.spawn(std::to_string(i), [] { wait({.operation = "toggle"}); });
    };
    return search(build, {.reduce = false});
  };
  EXPECT_EQ(toggles(127).states, StateCount{1} << 127U);
  EXPECT_EQ(toggles(129).states, kCountless);
  EXPECT_FALSE(toggles(129).is_count_exact);
}

}  // namespace
}  // namespace walsim::sim
