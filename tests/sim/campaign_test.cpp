// Generated runs, on toy models.
#include "sim/fuzz/campaign.hpp"

#include <gtest/gtest.h>

#include "sim/fuzz/batch.hpp"
#include "sim/fuzz/counterexample.hpp"
#include "sim/process/cell.hpp"
#include "sim/process/execution.hpp"
#include "sim/process/obligation.hpp"
#include "sim/run/follow.hpp"
#include "sim/schedule/random_run.hpp"

namespace walsim::sim {
namespace {

using std::chrono::seconds;

SIM_FUNCTION(void, Dawdle, Cell<int>& cell, std::size_t steps) {
  for (std::size_t i = 0; i < steps; ++i) static_cast<void>(cell.load());
}

// The watcher fails if it looks between a worker's two stores, and `racy` lets it look.
void build_race(System& system, const Settings& settings) {
  auto& busy = system.make<Cell<int>>(system, "busy");
  auto& other = system.make<Cell<int>>(system, "other");
  const std::size_t lead_in = settings.count("lead_in");
  for (std::size_t i = 0; i < settings.count("workers"); ++i) {
    system.spawn("worker" + std::to_string(i + 1), [&, lead_in] {
      Dawdle(other, lead_in);
      busy.store(1);
      busy.store(0);
    });
  }
  system.spawn("watcher", [&, racy = settings.flag("racy")] {
    if (busy.load() == 1 && racy && choose("does it mind", 2) == 1) fail("calm", "it saw that");
  });
}

const Register<SettingGroup> race_settings{{"toy-race",
                                            {{"workers", "1", number(1, 9), ""},
                                             {"lead_in", "0", number(0, 99), ""},
                                             {"racy", "on", flag(), ""}}}};
const Register<Model> race_model{{"toy-race", "", {"toy-race"}, build_race}};
const Register<Generator> race_generator{
    {"toy-race",
     "toy-race",
     {"workers", "lead_in"},
     [](Draft& draft, std::uint64_t seed) {
       draft.set("workers", 2 + seed % 4);
       draft.set("lead_in", 20 + seed % 9);
     },
     [](const Draft& draft, Offer offer) {
       offer({{"workers", "1"}});
       offer({{"lead_in", std::to_string(draft.settings().count("lead_in") / 2)}});
     }}};

Plan any_plan(std::uint64_t seed) {
  return {seed, static_cast<Policy>(seed % 3), 16, seed % 5 == 0 ? 0U : 30U, 0, 100};
}

Cases race(const char* racy, const SettingNames& fixed = {}) {
  Experiment experiment("toy-race");
  experiment.settings.set("racy", racy);
  return {experiment, open_settings(*experiment.model, fixed), any_plan, 7};
}

CampaignResult campaign(const Cases& cases, const CampaignOptions& options) {
  Ranks alone;
  return run_campaign(cases, options, alone);
}

// Of 200 runs that differ only in their seeds.
int failures(const Builder& build, Plan plan) {
  int count = 0;
  for (plan.seed = 0; plan.seed < 200; ++plan.seed) {
    Execution run(build);
    if (run_randomly(run, plan, 10'000) == Ending::violated) ++count;
  }
  return count;
}

TEST(Campaign, TheResultDoesNotDependOnTheThreads) {
  for (const char* racy : {"on", "off"}) {
    const CampaignResult one = campaign(race(racy), {.runs = 1000, .threads = 1});
    const CampaignResult four = campaign(race(racy), {.runs = 1000, .threads = 4});
    EXPECT_EQ(one.failure.has_value(), racy == std::string("on"));
    EXPECT_EQ(one.coverage.runs, one.failure ? one.failure->number + 1 : 1000);
    EXPECT_GT(one.coverage.calls[Dawdle.id()], one.coverage.runs);
    EXPECT_EQ(one.failure.has_value(), four.failure.has_value());
    EXPECT_TRUE(one.coverage == four.coverage);
  }
}

TEST(Campaign, ShardsAddUpToTheWhole) {
  const Coverage whole = campaign(race("off"), {.runs = 100}).coverage;
  Coverage sum;
  for (std::uint64_t i = 0; i < 3; ++i) {
    sum += campaign(race("off"), {.runs = 100, .shard = {i, 3}}).coverage;
  }
  EXPECT_EQ(sum.runs, 100U);
  EXPECT_EQ(sum.steps, whole.steps);
  EXPECT_EQ(sum.calls, whole.calls);
}

TEST(Campaign, ShrinksSettingsAndScheduleButNotWhatIsFixed) {
  Cases cases = race("on");
  Counterexample found = shrink_run(cases, campaign(cases, {.runs = 5000}).failure.value());
  EXPECT_EQ(found.experiment.settings.number("workers"), 1);
  EXPECT_EQ(found.witness.schedule, (Schedule{{ProcessId{0}}, {ProcessId{1}, {1}}}));

  cases = race("on", {"lead_in"});
  cases.base.settings.set("lead_in", "5");
  found = shrink_run(cases, campaign(cases, {.runs = 5000}).failure.value());
  EXPECT_EQ(found.experiment.settings.number("lead_in"), 5);
  EXPECT_EQ(found.witness.schedule.size(), 7U);
}

TEST(Campaign, NoticesAModelThatIsNotDeterministic) {
  int builds = 0;
  const Model fickle{"fickle", "", {}, [&](System& system, const Settings& /*settings*/) {
                       system.make<Cell<int>>(system, "cell", ++builds);
                     }};
  Cases cases = race("off", {"workers", "lead_in"});
  cases.base.model = &fickle;
  EXPECT_THROW(campaign(cases, {.runs = 10}), ModelError);
}

TEST(Campaign, AnInterruptLeavesItIncomplete) {
  const std::atomic<bool> interrupted = true;
  EXPECT_EQ(
      campaign(race("off"), {.runs = 10, .limits = {.interrupted = &interrupted}}).why_incomplete,
      "interrupted");
}

// It opens only if twelve answers out of four are all right: once in 16 million blind tries.
void build_safe(System& system, const Settings& /*settings*/) {
  auto& dial = system.make<Cell<std::uint32_t>>(system, "dial");
  system.spawn("burglar", [&] {
    for (std::uint32_t turn = 1; turn <= 12; ++turn) {
      dial.store(turn);
      if (choose("which way", 4) != turn % 4) return;
    }
    fail("shut", "the safe is open");
  });
}

TEST(Campaign, GuidedRunsGetFurtherThanBlindOnesOnAnyNumberOfThreads) {
  const Model safe{"safe", "", {}, build_safe};
  Cases cases = race("off", {"workers", "lead_in"});
  cases.base.model = &safe;
  EXPECT_FALSE(campaign(cases, {.runs = 2 * kRunsBeforeGuidance}).failure);

  cases.dwells_on_base = true;
  const CampaignResult one = campaign(cases, {.runs = 3 * kRunsInLongBatch});
  const CampaignResult three = campaign(cases, {.runs = 3 * kRunsInLongBatch, .threads = 3});
  EXPECT_LT(one.failure.value().number, 2 * kRunsBeforeGuidance);
  EXPECT_EQ(one.failure.value().witness.schedule, three.failure.value().witness.schedule);
  EXPECT_TRUE(one.coverage == three.coverage);
}

TEST(Campaign, FindsALoopThatEveryRunLeavesAgain) {
  // Two people in a corridor: each steps aside until it sees that the way is clear.
  const Model corridor{"corridor", "", {}, [](System& system, const Settings& /*settings*/) {
                         Liveness::of(system).rest_property = "comes-to-rest";
                         auto& apart = system.make<Cell<bool>>(system, "apart");
                         for (const char* name : {"left", "right"}) {
                           system.spawn(name, [&] {
                             for (at("look"); !apart.load(); at("look")) {
                               apart.update([](bool& now) { now = !now; });
                             }
                           });
                         }
                       }};
  Cases cases = race("off", {"workers", "lead_in"});
  cases.base.model = &corridor;
  const CampaignResult result = campaign(cases, {.runs = 1000});
  EXPECT_EQ(result.coverage.cut_short, 0U);
  Counterexample found = shrink_run(cases, result.failure.value());
  EXPECT_TRUE(found.witness.loop_start);
  EXPECT_EQ(confirm_witness(Execution(cases.base.builder()), found.witness).value().property,
            "comes-to-rest");
}

TEST(RandomRun, PrioritiesAndStallsReachWhatUniformChoiceDoesNot) {
  // One process must take 40 steps before the other takes its only one.
  const Builder overtaking = [](System& system) {
    auto& done = system.make<Cell<int>>(system, "done");
    system.spawn("hare", [&] {
      Dawdle(done, 39);
      done.store(1);
    });
    system.spawn("tortoise", [&] {
      if (done.load() == 1) fail("order", "overtaken");
    });
  };
  EXPECT_EQ(failures(overtaking, {}), 0);
  EXPECT_GT(failures(overtaking, {.policy = Policy::sticky, .switch_interval = 100}), 20);
  EXPECT_GT(failures(overtaking, {.policy = Policy::pct, .switch_interval = 256}), 20);
  EXPECT_GT(failures(overtaking, {.stall_interval = 1000}), 20);
}

TEST(RandomRun, ChecksAtRestBeforeATimerCoversUp) {
  const Builder sleeper = [](System& system) {
    system.spawn("sleeper", [] {
      const WhenAtRest check([] { fail("awake", "only a timer helps"); });
      sleep({"nap", seconds(1)});
    });
  };
  EXPECT_EQ(failures(sleeper, {}), 200);
}

TEST(RandomRun, AWaitThatATimerEndsIsNoDeadlock) {
  const auto waiting_for = [](int wanted) -> Builder {
    return [wanted](System& system) {
      auto& cell = system.make<Cell<int>>(system, "cell");
      system.forbid_deadlock("no-deadlock");
      system.spawn("waiter", [&, wanted] { cell.await([&](int now) { return now == wanted; }); });
      system.spawn("ticker", [&] {
        for (int tick = 1;; tick = std::min(tick + 1, 20)) {
          sleep({"tick", seconds(1)});
          cell.store(tick);
        }
      });
    };
  };
  EXPECT_EQ(failures(waiting_for(20), {}), 0);
  EXPECT_EQ(failures(waiting_for(21), {}), 200);
}

TEST(RandomRun, ARestartedProcessRunsAgain) {
  System system;
  Cell<int> lives(system, "lives");
  const ProcessId victim = system.spawn("victim", [&] { lives.update([](int& n) { ++n; }); });
  system.spawn("crasher", [&] {
    lives.await([](int n) { return n == 1; });
    restart(victim);
  });
  Execution run(system);
  EXPECT_EQ(run_randomly(run, {}, 100), Ending::settled);
  EXPECT_EQ(lives.get(), 2);
}

TEST(RandomRun, ARunThatNeverEndsIsCutShort) {
  System system;
  Cell<int> cell(system, "cell");
  system.spawn("spinner", [&] { Dawdle(cell, SIZE_MAX); });
  Execution run(system);
  EXPECT_EQ(run_randomly(run, {}, 1000), Ending::out_of_steps);
}

}  // namespace
}  // namespace walsim::sim
