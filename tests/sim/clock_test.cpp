#include "sim/schedule/clock/clock.hpp"

#include <gtest/gtest.h>

#include "sim/process/execution.hpp"
#include "sim/process/lock.hpp"
#include "sim/schedule/clock/disk.hpp"
#include "sim/schedule/clock/histogram.hpp"

namespace walsim::sim {
namespace {

constexpr Duration us(std::int64_t count) { return std::chrono::microseconds(count); }

// "work" takes 10 us of a core, and "io" 100 us without one. All else is free.
class ToyClock {
 public:
  ToyClock(System& system, std::size_t core_count, const SchedulerCosts& costs = {})
      : run_(system), clock_(run_, costs, Jitter(0, 0)), cores_{core_count} {
    for (const ProcessId id : system.processes()) clock_.place(id, cores_);
  }

  Duration run_to_end() {
    Prices prices(run_, clock_);
    EXPECT_FALSE(clock_.run([] { return false; }));
    return clock_.elapsed();
  }

  [[nodiscard]] std::uint64_t context_switches() const { return clock_.context_switches(); }

 private:
  struct Prices final : Observer {
    Prices(Subject& subject, Clock& its_clock) : Observer(subject), clock(its_clock) {}
    void before_step(ProcessId id) override {
      const std::string operation = subject_.describe(id).operation;
      if (operation == "work") clock.charge(us(10));
      if (operation == "io") clock.stall_until(clock.elapsed() + us(100));
    }
    Clock& clock;
  };

  Execution run_;
  Clock clock_;
  Cores cores_;
};

void work(int times = 1) {
  for (; times > 0; --times) wait({.operation = "work"});
}

// The time at which the process takes its next step.
Duration next_instant() {
  wait({.operation = "look at the clock"});
  return now().value();
}

Duration time_of_four(std::size_t cores, std::string_view operation) {
  System system;
  for (int i = 0; i < 4; ++i) system.spawn("worker", [=] { wait({.operation = operation}); });
  return ToyClock(system, cores).run_to_end();
}

TEST(Clock, WorkWaitsForACoreButIoDoesNotKeepOne) {
  EXPECT_EQ(time_of_four(4, "work"), us(10));
  EXPECT_EQ(time_of_four(2, "work"), us(20));
  EXPECT_EQ(time_of_four(1, "work"), us(40));
  EXPECT_EQ(time_of_four(1, "io"), us(100));
}

TEST(Clock, AWakerPaysForEachSleeperInTurn) {
  System system;
  Cell<bool> flag(system, "flag");
  std::vector<Duration> times;
  for (int i = 0; i < 2; ++i) {
    system.spawn("sleeper", [&] {
      flag.await([](bool set) { return set; });
      times.push_back(next_instant());
    });
  }
  system.spawn("waker", [&] {
    work();
    flag.store(true);
    flag.store(false);  // too late to keep them asleep
  });
  ToyClock(system, 3, {.wake = us(2), .wake_latency = us(30), .context_switch = us(1)})
      .run_to_end();
  EXPECT_EQ(times, (std::vector{us(11 + 2 + 31), us(11 + 4 + 31)}));
}

TEST(Clock, ATimerEndsOnlyAWaitThatNothingElseHasEnded) {
  System system;
  Cell<bool> flag(system, "flag");
  std::vector<std::pair<bool, Duration>> ends;
  system.spawn("sleeper", [&] {
    const Timer timer{"timer", us(25)};
    for (int round = 0; round < 2; ++round) {
      const bool woken =
          wait({.operation = "wait", .ready = [&] { return flag.get(); }, .timer = &timer});
      ends.emplace_back(woken, now().value());
    }
  });
  system.spawn("waker", [&] {
    work(3);
    flag.store(true);
  });
  EXPECT_EQ(ToyClock(system, 2).run_to_end(), us(30));
  EXPECT_EQ(ends, (std::vector{std::pair{false, us(25)}, std::pair{true, us(30)}}));
}

TEST(Clock, AReleasedLockWakesOneWaiterAtATime) {
  constexpr int kWaiters = 50;
  System system;
  Lock lock(system, "lock");
  std::vector<int> order;
  for (int i = 0; i < kWaiters; ++i) {
    system.spawn("worker", [&, i] {
      lock.acquire();
      order.push_back(i);
      work();
      lock.release();
    });
  }
  ToyClock clock(system, kWaiters);
  EXPECT_EQ(clock.run_to_end(), us(10) * kWaiters);
  EXPECT_TRUE(std::is_sorted(order.begin(), order.end()));
  EXPECT_EQ(clock.context_switches(), 2 * kWaiters - 1);
}

TEST(Clock, ATimeSliceLetsOthersIn) {
  System system;
  Duration first_step{};
  system.spawn("hog", [] { work(100); });
  system.spawn("other", [&] { first_step = next_instant(); });
  EXPECT_EQ(ToyClock(system, 1, {.time_slice = us(50)}).run_to_end(), us(1000));
  EXPECT_EQ(first_step, us(50));
}

TEST(Disk, RequestsBeyondItsDepthQueue) {
  Disk disk({.read = us(100), .write = us(50), .per_block = us(1), .queue_depth = 2}, Jitter(0, 0));
  EXPECT_EQ(disk.read(us(0), 2), us(102));
  EXPECT_EQ(disk.write(us(0), 1, true), us(51));
  EXPECT_EQ(disk.write(us(10), 1, false), us(102));
  EXPECT_EQ(disk.write(us(20), 0, true), us(20)) << "there is nothing to write, and no cache";
  EXPECT_EQ(disk.read(us(500), 1), us(601));
}

TEST(PageCache, OnlyWhatWasWrittenPastItIsReadFromTheDisk) {
  PageCache cache;
  cache.write({1, 0, 3});
  cache.write({1, 2, 4});
  EXPECT_EQ(cache.read({1, 0, 4}), 0);
  EXPECT_EQ(cache.sync(2), 0);
  EXPECT_EQ(cache.sync(1), 4);
  EXPECT_EQ(cache.sync(1), 0);

  cache.bypass({1, 3, 6});
  EXPECT_EQ(cache.sync(1), 0);
  EXPECT_EQ(cache.read({1, 0, 5}), 2);
  EXPECT_EQ(cache.read({1, 0, 6}), 1);
}

TEST(Histogram, PercentilesAreWithinItsPromise) {
  for (const std::int64_t unit : {1, 37, 1'000'003}) {
    Histogram times;
    for (std::int64_t i = 1000; i > 0; --i) times.add(Duration(i * unit));
    for (const unsigned percent : {1U, 50U, 99U, 100U}) {
      const auto exact = static_cast<double>(unit * 10 * percent);
      EXPECT_NEAR(static_cast<double>(times.percentile(percent).count()), exact, exact * 0.002);
    }
    EXPECT_EQ(times.mean().count(), unit * 1001 / 2);
  }
}

}  // namespace
}  // namespace walsim::sim
