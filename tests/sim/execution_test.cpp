#include "sim/process/execution.hpp"

#include <gtest/gtest.h>

#include "sim/base/errors.hpp"
#include "sim/process/lock.hpp"
#include "sim/process/private.hpp"
#include "sim/run/fair.hpp"

namespace walsim::sim {
namespace {

SIM_FUNCTION(bool, IsOdd, Cell<int>& cell) { return cell.load() % 2 == 1; }

TEST(Execution, InterleavedIncrementsLoseAnUpdate) {
  System system;
  Cell<int> counter(system, "counter");
  const auto increment = [&] { counter.store(counter.load() + 1); };
  const ProcessId a = system.spawn("a", increment);
  const ProcessId b = system.spawn("b", increment);
  Execution run(system);
  run.start();
  for (const ProcessId id : {a, b, a, b}) EXPECT_EQ(run.step(id), Readiness::ready);
  EXPECT_EQ(counter.get(), 1);
  EXPECT_EQ(run.step(a), Readiness::finished);
}

TEST(Execution, AParkedProcessIsWokenOnlyByItsOwnCell) {
  System system;
  Cell<int> wanted(system, "wanted");
  Cell<int> other(system, "other");
  const ProcessId waiter = system.spawn("waiter", [&] { wanted.await([](int v) { return v; }); });
  const ProcessId writer = system.spawn("writer", [&] {
    other.store(1);
    wanted.store(1);
  });
  Execution run(system);
  run.start();
  EXPECT_EQ(run.step(waiter), Readiness::blocked);
  run.park(waiter);
  run.step(writer);
  EXPECT_TRUE(run.woken().empty());
  run.step(writer);
  EXPECT_EQ(run.woken(), std::vector{waiter});
}

TEST(Execution, LocksTakenInOppositeOrdersDeadlock) {
  System system;
  Lock left(system, "left");
  Lock right(system, "right");
  system.forbid_deadlock("no-deadlock");
  const auto take = [](Lock& first, Lock& second) {
    return [&] {
      first.acquire();
      second.acquire();
    };
  };
  const ProcessId a = system.spawn("a", take(left, right));
  const ProcessId b = system.spawn("b", take(right, left));
  Execution run(system);
  run.start();
  run.step(a);
  run.step(b);
  ASSERT_EQ(finish_fairly(run, 100), Ending::violated);
  EXPECT_EQ(run.violation()->message, "a waits for ever on right; b waits for ever on left");
}

TEST(Execution, AWaitThatATimerEndsIsNoDeadlock) {
  System system;
  Cell<bool> done(system, "done");
  system.forbid_deadlock("no-deadlock");
  system.spawn("waiter", [&] { done.await([](bool v) { return v; }); });
  system.spawn("sleeper", [&] {
    sleep({"nap", Duration{1}});
    done.store(true);
  });
  Execution run(system);
  run.start();
  EXPECT_EQ(finish_fairly(run, 100), Ending::settled);
  EXPECT_TRUE(done.get());
}

TEST(Execution, ARestartedProcessLosesItsPrivateState) {
  System system;
  Cell<int> latest(system, "latest");
  const ProcessId counter = system.spawn("counter", [&] {
    for (Private<int> count("count", 1);; count = count.get() + 1) latest.store(count.get());
  });
  const ProcessId crash =
      system.spawn("crash", [&] { atomic({.operation = "crash"}, [&] { restart(counter); }); });
  Execution run(system);
  run.start();
  for (const ProcessId id : {counter, counter, crash, counter}) run.step(id);
  EXPECT_EQ(latest.get(), 1);
}

TEST(Execution, AKeyKeepsAFunctionsResultAndNotWhatItSaw) {
  const auto key_after_seeing = [](int value) {
    System system;
    Cell<int> cell(system, "cell", value);
    const ProcessId id = system.spawn("p", [&] { cell.store(IsOdd(cell) ? 1 : 0); });
    Execution run(system);
    run.keeps_keys = true;
    run.start();
    EXPECT_EQ(run.process(id).stack(), std::vector<std::string_view>{"IsOdd"});
    run.step(id);
    return run.process(id).key();
  };
  EXPECT_EQ(key_after_seeing(1), key_after_seeing(3));
  EXPECT_NE(key_after_seeing(1), key_after_seeing(2));
}

TEST(Execution, TouchingACellOutsideAStepIsAModelError) {
  System system;
  Cell<int> cell(system, "cell");
  const ProcessId id = system.spawn("p", [&] { cell.set(cell.load()); });
  Execution run(system);
  run.observes_cells = true;
  run.start();
  EXPECT_THROW(run.step(id), ModelError);
}

}  // namespace
}  // namespace walsim::sim
