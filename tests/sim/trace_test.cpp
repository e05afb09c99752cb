#include "sim/trace/trace.hpp"

#include <gtest/gtest.h>

#include "sim/base/errors.hpp"
#include "sim/process/execution.hpp"
#include "sim/process/lock.hpp"
#include "sim/process/obligation.hpp"
#include "sim/process/private.hpp"
#include "sim/run/fair.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/replay.hpp"
#include "sim/trace/summary.hpp"
#include "sim/trace/tidy.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::sim {
namespace {

using Sentences = std::vector<std::string>;

// A letter for each step: "a" is the first process.
Schedule schedule(std::string_view letters) {
  Schedule moves;
  for (const char letter : letters) moves.push_back({static_cast<ProcessId>(letter - 'a')});
  return moves;
}

Sentences summary_of(const Trace& trace) {
  Sentences sentences;
  for (const Highlight& event : summarize(trace, 12)) {
    sentences.push_back(trace.steps[event.step].process + " " + event.text);
  }
  return sentences;
}

void say(const std::string& sentence) {
  note("say", [&] { return sentence; });
}

struct Shop {
  explicit Shop(System& system)
      : price(system, "price", 1000), visitors(system, "visitors"), till(system, "till") {}
  Cell<int> price;
  Cell<int> visitors;
  Cell<int> till;
};

SIM_FUNCTION(void, Pay, Shop& shop, const Private<int>& quote) {
  atomic({.operation = "pay", .cell = &shop.till}, [&] {
    shop.till.set(quote.get());
    say("pays " + quote.text());
    if (shop.price.get() != quote.get()) fail("fair-price", "the price paid is out of date");
  });
  if (shop.till.load() != shop.price.load()) note(kErrorNote, [] { return "wrong amount"; });
}

enum class Buyer : std::uint8_t { hasty, dawdling, asks_again };

// The buyer pays a price that the seller has changed meanwhile. The tourist has no part in it.
Builder shop_with(Buyer buyer) {
  return [=](System& system) {
    Shop& shop = system.make<Shop>(system);
    system.spawn("buyer", [&shop, buyer] {
      Private<int> quote("quote");
      quote = shop.price.load();
      say("is quoted " + quote.text());
      if (buyer != Buyer::hasty) wait({.operation = "dawdle"});
      if (buyer == Buyer::asks_again) quote = shop.price.load();
      Pay(shop, quote);
    });
    system.spawn("seller", [&shop] {
      shop.price.update([](int& price) { price += choose("by how much", 3) == 2 ? 200 : 100; });
      say("raises the price");
    });
    system.spawn("tourist", [&shop] {
      for (int i = 0; i < 20; ++i) {
        shop.visitors.store(i);
        say("looks around");
      }
    });
  };
}

void two_locks(System& system) {
  Lock& left = system.make<Lock>(system, "left");
  Lock& right = system.make<Lock>(system, "right");
  system.forbid_deadlock("no-deadlock");
  const auto take = [](Lock& first, Lock& second) {
    return [&] {
      first.acquire();
      second.acquire();
    };
  };
  system.spawn("a", take(left, right));
  system.spawn("b", take(right, left));
}

// The sleeper looks, then asks to be woken, and does not look again.
void missed_call(System& system) {
  auto& work = system.make<Cell<bool>>(system, "work");
  auto& listening = system.make<Cell<bool>>(system, "listening");
  auto& bell = system.make<Cell<bool>>(system, "bell");
  system.spawn("sleeper", [&] {
    if (work.load()) return;
    say("finds no work");
    listening.store(true);
    say("listens");
    const WhenAtRest check([&] {
      if (work.get()) fail("no-lost-wakeup", "there is work");
    });
    const Timer nap{"nap", std::chrono::seconds(5)};
    wait({.operation = "wait", .cell = &bell, .ready = [&] { return bell.get(); }, .timer = &nap});
  });
  system.spawn("waker", [&] {
    work.store(true);
    say("brings work");
    if (listening.load()) return bell.store(true);
    say("finds nobody listening");
  });
}

TEST(Recorder, WritesDownWhatEachStepDid) {
  const Trace trace = record(shop_with(Buyer::hasty), schedule("aba"));
  ASSERT_EQ(trace.steps.size(), 3U);
  EXPECT_EQ(action(trace.steps[0]), "load price");
  EXPECT_EQ(trace.steps[0].effects[0], (Effect{Effect::Kind::read, "price", "1000"}));
  EXPECT_EQ(trace.steps[0].effects[1], (Effect{Effect::Kind::private_write, "quote", "1000", "0"}));
  EXPECT_EQ(trace.steps[1].effects[1], (Effect{Effect::Kind::write, "price", "1100", "1000"}));
  EXPECT_EQ(trace.steps[1].choices, (std::vector<Choice>{{"by how much", 0}}));
  EXPECT_EQ(trace.steps[2].stack, Sentences{"Pay"});
  EXPECT_EQ(trace.failure->process, "buyer");
}

TEST(Recorder, QuotesTheErrorThatTheProcessGoesOnToRaise) {
  const Trace trace = record(shop_with(Buyer::hasty), schedule("aba"));
  EXPECT_EQ(full_message(*trace.failure),
            "the price paid is out of date; it then raises: wrong amount");
}

TEST(Recorder, RecordsTimeoutsOnAFairRun) {
  System system;
  system.spawn("p", [] { sleep({"nap", std::chrono::seconds(2)}); });
  Execution run(system);
  Recorder recorder(run);
  run.start();
  finish_fairly(run, 10);
  ASSERT_EQ(recorder.recorded().size(), 1U);
  EXPECT_EQ(recorder.recorded()[0].timeout, (Timeout{"nap", std::chrono::seconds(2)}));
  EXPECT_EQ(read_trace(write_trace(recorder.trace())), recorder.trace());
}

TEST(TraceFile, ReadsBackWhatWasWritten) {
  Trace trace = record(shop_with(Buyer::hasty), schedule("acba"));
  trace.scenario = "a \"quoted\"\n<name>";
  trace.settings = {{"flag", true}, {"number", std::int64_t{-3}}, {"word", std::string("on")}};
  for (const Trace& each :
       {trace, record(two_locks, schedule("ab")), record(missed_call, schedule("abba"))}) {
    ASSERT_TRUE(each.failure);
    EXPECT_EQ(read_trace(write_trace(each)), each);
  }
}

TEST(TraceFile, RefusesEveryTruncation) {
  const std::string text = write_trace(record(two_locks, schedule("ab")));
  for (std::size_t size = 0; size + 1 < text.size(); size += 7) {
    EXPECT_THROW(read_trace(text.substr(0, size)), InputError) << size;
  }
}

TEST(Replay, RepeatsChoices) {
  Schedule moves = schedule("aba");
  moves[1].choices = {2};
  const Trace saved = record(shop_with(Buyer::hasty), moves);
  ASSERT_EQ(saved.steps[1].effects[1].value, "1200");
  const Replay replay = replay_exactly(shop_with(Buyer::hasty), saved);
  EXPECT_FALSE(replay.divergence);
  EXPECT_EQ(replay.trace, saved);
}

TEST(Replay, RepeatsFailuresAtRest) {
  for (const auto& [build, letters] : {std::pair{&two_locks, "ab"}, {&missed_call, "abba"}}) {
    const Trace saved = record(build, schedule(letters));
    const Replay replay = replay_exactly(build, saved);
    EXPECT_FALSE(replay.divergence);
    EXPECT_EQ(replay.trace, saved);
  }
}

TEST(Replay, IgnoresWording) {
  Trace saved = record(shop_with(Buyer::hasty), schedule("aba"));
  saved.failure->violation.message = "other words";
  for (TraceStep& step : saved.steps) step.effects.clear();
  EXPECT_FALSE(replay_exactly(shop_with(Buyer::hasty), saved).divergence);
}

TEST(Replay, NamesTheFirstStepThatDiffers) {
  const Trace saved = record(shop_with(Buyer::hasty), schedule("aba"));
  const Replay replay = replay_exactly(shop_with(Buyer::dawdling), saved);
  ASSERT_TRUE(replay.divergence);
  EXPECT_EQ(replay.divergence->step, 2U);
  EXPECT_EQ(replay.divergence->reason, R"(buyer was to do "pay till", but it does "dawdle")");
}

TEST(Replay, DivergesIfTheFailureDoesNotComeBack) {
  Trace saved = record(shop_with(Buyer::hasty), schedule("aba"));
  std::swap(saved.steps[0], saved.steps[1]);
  const Replay replay = replay_exactly(shop_with(Buyer::hasty), saved);
  ASSERT_TRUE(replay.divergence);
  EXPECT_EQ(replay.divergence->reason, "fair-price is not violated");
}

TEST(Replay, LooselyFollowsAcrossAddedAndRemovedSteps) {
  const Trace hasty = record(shop_with(Buyer::hasty), schedule("aba"));
  const Trace dawdling = record(shop_with(Buyer::dawdling), schedule("aaba"));
  EXPECT_TRUE(replay_loosely(shop_with(Buyer::dawdling), hasty).trace.failure);
  EXPECT_TRUE(replay_loosely(shop_with(Buyer::hasty), dawdling).trace.failure);

  const Replay repaired = replay_loosely(shop_with(Buyer::asks_again), hasty);
  EXPECT_FALSE(repaired.trace.failure);
  EXPECT_EQ(repaired.trace.steps.back().process, "tourist");
}

TEST(Replay, ChecksThatALoopCloses) {
  const auto toggle = [](System& system) {
    auto& light = system.make<Cell<bool>>(system, "light");
    Liveness::of(system).rest_property = "comes-to-rest";
    system.spawn("a", [&] {
      for (;;) {
        at("top");
        light.update([](bool& on) { on = !on; });
      }
    });
  };
  Trace saved = record(toggle, schedule("aaa"));
  const std::string message =
      "the system does not come to rest: with no timeout, a can repeat the same 2 steps for ever";
  saved.failure = {{"comes-to-rest", message}, "a", Failure::Moment::loop, 1};
  EXPECT_EQ(replay_exactly(toggle, read_trace(write_trace(saved))).trace, saved);
  EXPECT_EQ(replay_loosely(toggle, saved).trace, saved);
  Trace mislabelled = saved;
  mislabelled.failure->violation.property = "another";
  EXPECT_TRUE(replay_exactly(toggle, mislabelled).divergence);
  saved.failure->loop_start = 0;
  EXPECT_TRUE(replay_exactly(toggle, saved).divergence);
}

TEST(Tidy, LeavesTheFewestSwitchesAndTheSameFailure) {
  const Builder build = shop_with(Buyer::dawdling);
  const Trace messy = record(build, schedule("cacbcacca"));
  const Trace tidied = tidy(executions_of(build), messy);
  EXPECT_EQ(tidied.failure, messy.failure);
  EXPECT_LE(tidied.steps.size(), messy.steps.size());
  std::string turns;
  for (const TraceStep& step : tidied.steps) {
    if (!turns.ends_with(step.process[0])) turns += step.process[0];
  }
  EXPECT_LE(turns.size(), 4U) << turns;
}

TEST(Summary, ShowsTheRaceAndLeavesOutTheBystander) {
  const Trace trace = record(shop_with(Buyer::hasty), schedule("ccccacccbccccccccccca"));
  EXPECT_EQ(summary_of(trace),
            (Sentences{"buyer is quoted 1000", "seller raises the price", "buyer pays 1000"}));
}

TEST(Summary, ShowsWhoHoldsWhatInADeadlock) {
  EXPECT_EQ(summary_of(record(two_locks, schedule("ab"))),
            (Sentences{"a acquires left", "b acquires right"}));
}

TEST(Recorder, FollowsASleeperIntoItsDeadlock) {
  const auto with_a_nap = [](System& system) {
    Lock& lock = system.make<Lock>(system, "lock");
    auto& done = system.make<Cell<bool>>(system, "done");
    system.forbid_deadlock("no-deadlock");
    system.spawn("a", [&] {
      lock.acquire();
      sleep({"nap", std::chrono::seconds(1)});
      done.await([](bool yes) { return yes; });
    });
    system.spawn("b", [&] { lock.acquire(); });
  };
  const Trace trace = record(with_a_nap, schedule("a"));
  EXPECT_EQ(trace.steps.size(), 1U);
  ASSERT_EQ(trace.failure->waiting.size(), 2U);
  EXPECT_EQ(action(trace.failure->waiting[0]), "wait done");
  EXPECT_TRUE(is_stuck(trace.failure->waiting[0], *trace.failure));
}

TEST(Summary, ShowsBothSidesOfALostWakeup) {
  const Trace trace = record(missed_call, schedule("abba"));
  EXPECT_EQ(summary_of(trace), (Sentences{"sleeper finds no work", "waker brings work",
                                          "waker finds nobody listening", "sleeper listens"}));
  ASSERT_EQ(trace.failure->waiting.size(), 1U);
  EXPECT_EQ(trace.failure->waiting[0].timeout->timer, "nap");
}

TEST(Summary, ExplainsAModelThatHasNoNotes) {
  const auto lost_update = [](System& system) {
    auto& counter = system.make<Cell<int>>(system, "counter");
    for (const char* name : {"a", "b"}) {
      system.spawn(name, [&] {
        const int seen = counter.load();
        counter.update([&](int& value) {
          if (std::exchange(value, seen + 1) != seen) fail("no-lost-update", "one is lost");
        });
      });
    }
  };
  EXPECT_EQ(summary_of(record(lost_update, schedule("abab"))),
            (Sentences{"a sees that counter is 0", "b sees that counter is 0",
                       "a sets counter to 1", "b sets counter to 1"}));
}

TEST(Summary, ShowsACrash) {
  const auto crashing = [](System& system) {
    auto& starts = system.make<Cell<int>>(system, "starts");
    const ProcessId server = system.spawn("server", [&] {
      if (starts.update([](int& count) { return ++count; }) > 1) fail("once", "it starts twice");
      wait({.operation = "serve"});
    });
    system.spawn("power", [=] { atomic({.operation = "fail"}, [&] { restart(server); }); });
  };
  const Trace trace = tidy(executions_of(crashing), record(crashing, schedule("aba")));
  EXPECT_EQ(summary_of(trace), (Sentences{"server sets starts to 1", "power restarts server",
                                          "server sets starts to 2"}));
}

}  // namespace
}  // namespace walsim::sim
