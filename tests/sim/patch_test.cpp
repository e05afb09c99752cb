#include <gtest/gtest.h>

#include "sim/base/errors.hpp"
#include "sim/process/execution.hpp"
#include "sim/process/global.hpp"
#include "sim/run/fair.hpp"

namespace walsim::sim {
namespace {

// What `body` returns when it is the only process of the system.
int result_of(System& system, int (*body)()) {
  Cell<int> result(system, "result");
  system.spawn("p", [&] { result.store(body()); });
  Execution run(system);
  run.start();
  finish_fairly(run, 100);
  return result.get();
}

SIM_FUNCTION(int, Nested, int depth) { return depth == 0 ? 1 : Nested(depth - 1); }

int append_two(int depth) { return Nested.original(depth) * 10 + 2; }

TEST(Patch, ReplacementsStackAndEachRunsOnce) {
  System system;
  system.replace(Nested, append_two);
  system.replace(Nested, [](int depth) { return Nested.original(depth) * 10 + 3; });
  system.replace(Nested, append_two);
  EXPECT_EQ(result_of(system, [] { return Nested(1); }), 12323);
}

TEST(Patch, ARewriteLiesBeneathAnEarlierReplacementAndThereIsOnlyOne) {
  System system;
  system.replace(Nested, append_two);
  system.rewrite(Nested, [](int /*depth*/) { return 7; });
  EXPECT_THROW(system.rewrite(Nested, [](int /*depth*/) { return 8; }), InputError);
  EXPECT_EQ(result_of(system, [] { return Nested(0); }), 72);
}

struct Written {
  int digits = 0;
};

SIM_FUNCTION(void, Append, int digit) {
  int& digits = global<Written>().digits;
  digits = digits * 10 + digit;
}

SIM_INLINE_FUNCTION(void, AppendThree) { Append(3); }

SIM_FUNCTION(void, Inner) {
  Append(2);
  AppendThree();
  SIM_STEP("last") { Append(4); }
}

SIM_FUNCTION(int, Outer) {
  Written written;
  const Global reachable(written);
  Append(1);
  Inner();
  SIM_STEP("last") { Append(5); }
  return written.digits;
}

int outer_with(void (*change)(System& system)) {
  System system;
  change(system);
  return result_of(system, [] { return Outer(); });
}

TEST(Patch, OnlyTheNamedCallerIsChangedWithItsInlineFunctions) {
  EXPECT_EQ(outer_with([](System& system) { system.leave_out(Inner, Append); }), 15);
  EXPECT_EQ(outer_with([](System& system) { system.leave_out(Outer, Append); }), 234);
  EXPECT_EQ(outer_with([](System& system) { system.leave_out(Inner, "last"); }), 1235);
  EXPECT_EQ(outer_with([](System& system) {
              system.replace_in(Inner, Append, [](int digit) { Append.original(digit + 5); });
            }),
            17895);
  EXPECT_EQ(outer_with([](System& /*system*/) {}), 12345);
}

TEST(Patch, AGlobalIsTheNewestOfItsTypeWhileThatLives) {
  const auto write_around_outer = [] {
    Written written;
    const Global reachable(written);
    Outer();
    Append(9);
    return written.digits;
  };
  System system;
  EXPECT_EQ(result_of(system, write_around_outer), 9);
}

TEST(Patch, AGlobalThatNobodyMadeIsAModelError) {
  System system;
  EXPECT_THROW(result_of(system, [] { return global<Written>().digits; }), ModelError);
}

}  // namespace
}  // namespace walsim::sim
