// Stops, waiters, lock queues, restartpoints and timelines: each holds, and can be made to fail.
#include <gtest/gtest.h>

#include "model/postgres/postgres.hpp"
#include "tests/model/planted.hpp"

namespace walsim::model {
namespace {

sim::Experiment small(const std::string& model, const sim::Changes& settings,
                      std::vector<std::string> properties) {
  sim::Changes base{{"walsenders", "0"}};
  if (model != "standby") base.emplace_back("wal_writer", "off");
  sim::Experiment experiment = smallest(model, base).with(settings);
  experiment.properties = std::move(properties);
  return experiment;
}

TEST(LockQueues, LoseAWakeupWithoutTheSecondLook) {
  const sim::Experiment queued = small("primary",
                                       {{"lwlock", "queued"},
                                        {"inserters", "2"},
                                        {"insertion_locks", "2"},
                                        {"workload", "commit:8200 | commit:8200"}},
                                       {"no-deadlock", "no-panic", "positions-ordered"});
  EXPECT_EQ(verdict(queued), "holds");
  EXPECT_EQ(verdict(queued.with({{"memory_model", "weak"}})), "holds");
  const auto no_second_try = [](sim::System& system) {
    system.leave_out(LWLockAcquireQueued, "try again once queued");
  };
  const auto no_second_look = [](sim::System& system) {
    system.leave_out(LWLockWaitForVarQueued, "look again once queued");
  };
  EXPECT_EQ(verdict(queued, no_second_try), "no-deadlock");
  EXPECT_EQ(verdict(queued, no_second_look), "no-deadlock");

  // The sizes of the scenario lock-queues.
  const sim::Experiment shipped =
      queued.with({{"segment_pages", "4"}, {"workload", "commit:16400 | commit:100"}});
  EXPECT_EQ(verdict(shipped, no_second_try), "no-deadlock");
  EXPECT_EQ(verdict(shipped, no_second_look), "no-deadlock");
}

TEST(Shutdown, AWalsenderMustOutliveTheCheckpointAndALogicalOneMustNot) {
  const sim::Experiment stop = small("primary", {{"shutdown", "fast"}, {"walsenders", "1"}},
                                     {"shutdown-terminates", "shutdown-delivers", "no-panic"});
  const sim::Experiment physical = stop.with({{"sender", "physical"}});
  EXPECT_EQ(verdict(physical), "holds");
  const auto ends_early = [](sim::System& system) {
    system.replace(WalSndInitStopping, [](Backend& me) {
      SignalChildren(me, is_walsender, &PendingSignals::got_SIGUSR2);
    });
  };
  EXPECT_EQ(verdict(physical, ends_early), "shutdown-delivers");
  const auto never_told = [](sim::System& system) {
    system.leave_out(ShutdownXLOG, WalSndInitStopping);
  };
  EXPECT_EQ(full_verdict(stop), "holds");
  EXPECT_EQ(verdict(stop, never_told), "shutdown-terminates");
}

TEST(Shutdown, OnlyASmartOneWaitsForAStandbyThatItRefuses) {
  const sim::Experiment stop =
      small("replication", {{"shutdown", "fast"}}, {"shutdown-terminates", "shutdown-delivers"});
  EXPECT_EQ(full_verdict(stop), "holds");
  EXPECT_EQ(verdict(stop.with({{"standby_replies", "all"}, {"workload", ""}})), "holds");
  EXPECT_EQ(verdict(stop.with({{"shutdown", "smart"}})), "shutdown-terminates");
  EXPECT_EQ(full_verdict(stop.with({{"shutdown", "smart"}, {"synchronous_standby", "off"}})),
            "holds");
}

TEST(WaitFor, OnAPrimaryIsBoundedOnlyIfAFlushWakesIt) {
  const sim::Experiment wait =
      small("primary", {{"waiters", "primary_flush"}, {"memory_model", "tso"}}, {"bounded-wakeup"});
  EXPECT_EQ(full_verdict(wait), "holds");
  const auto wakes_nobody = [](sim::System& system) { system.leave_out(XLogFlush, WaitLSNWakeup); };
  EXPECT_EQ(verdict(wait, wakes_nobody), "bounded-wakeup");
}

TEST(WaitFor, AnEvictionWakesNoWaiterEither) {
  const sim::Experiment wait = small(
      "primary", {{"waiters", "primary_flush"}, {"workload", "insert:33000"}}, {"no-lost-wakeup"});
  EXPECT_EQ(verdict(wait), "no-lost-wakeup");
  EXPECT_EQ(verdict(wait.with({{"eviction_wakes", "on"}})), "holds");
}

TEST(WaitFor, AnEarlySuccessIsWrong) {
  const sim::Experiment wait =
      small("standby", {{"waiters", "standby_replay"}}, {"wait-result-is-right"});
  EXPECT_EQ(verdict(wait), "holds");
  const auto goes_by_the_flush = [](sim::System& system) {
    system.replace(GetCurrentLSNForWaitType,
                   [](Backend& me, WaitLSNType /*type*/) { return GetWalRcvFlushRecPtr(me).lsn; });
  };
  EXPECT_EQ(verdict(wait, goes_by_the_flush), "wait-result-is-right");
}

TEST(Restartpoint, MustMoveThePlaceToRestartFromBeforeItRemovesWal) {
  const sim::Experiment restart = small("replication",
                                        {{"restartpoints", "1"},
                                         {"standby_crashes", "1"},
                                         {"crash_kind", "process"},
                                         {"checkpoints", "1"},
                                         {"checkpoint_after", "1"},
                                         {"synchronous_standby", "off"},
                                         {"standby_slot", "on"},
                                         {"segment_pages", "1"},
                                         {"workload", "commit:8200"}},
                                        {"retained-wal-is-readable", "no-panic"});
  EXPECT_EQ(verdict(restart), "holds");
  const auto removes_too_much = [](sim::System& system) {
    system.replace_in(CreateRestartPoint, KeepLogSeg,
                      [](Backend& /*me*/, Lsn /*recptr*/, SegNo segno) { return segno + 1; });
  };
  EXPECT_EQ(verdict(restart, removes_too_much), "no-panic");
}

TEST(TimeLines, AStandbyThatKnowsOfNoSecondOneTakesItsNumber) {
  const sim::Experiment both =
      small("standby", {{"upstream_promotion", "on"}, {"promote", "any-time"}},
            {"one-writer-per-timeline"});
  EXPECT_EQ(verdict(both), "one-writer-per-timeline");
  EXPECT_EQ(verdict(both.with({{"promote", "caught-up"}})), "holds");
}

TEST(TimeLines, AHistoryGivesEachPositionItsNewestTimeline) {
  const TimeLineHistory history = TimeLineHistory{}.forked({{100}, {2}}).forked({{200}, {4}});
  EXPECT_EQ(history.tliOfPointInHistory({99}), TimeLine{1});
  EXPECT_EQ(history.tliOfPointInHistory({100}), TimeLine{2});
  EXPECT_EQ(history.tliOfPointInHistory({200}), TimeLine{4});
  EXPECT_EQ(history.tliSwitchPoint({2}), (TimedPosition{{200}, {4}}));
  EXPECT_EQ(history.tliSwitchPoint({4}), TimedPosition{});
  EXPECT_FALSE(history.tliInHistory({3}));
}

TEST(Slots, OneInUseIsInvalidatedOnlyOnceItsWalsenderHasGone) {
  sim::Experiment limit = small("primary",
                                {{"subscribers", "1"},
                                 {"slot_model", "full"},
                                 {"forget_candidate", "on"},
                                 {"max_slot_wal_keep_size", "0"},
                                 {"checkpoints", "1"},
                                 {"checkpoint_after", "1"},
                                 {"segment_pages", "1"},
                                 {"workload", "commit:8200"}},
                                {"retained-wal-is-readable", "slot-retains-wal", "no-deadlock"});
  limit.goals = {"slot-invalidated", "segment-removed"};
  EXPECT_EQ(verdict(limit), "holds");
  const auto ignores_sigterm = [](sim::System& system) {
    system.replace(CHECK_FOR_INTERRUPTS, [](Backend& /*me*/) {});
  };
  EXPECT_EQ(verdict(limit, ignores_sigterm), "no-deadlock");
}

TEST(FailedFsync, LosesNothingUntilASecondCrash) {
  const sim::Experiment crash =
      small("primary", {{"crashes", "2"}, {"failed_fsyncs", "on"}}, {"flushed-survives-crash"});
  EXPECT_EQ(verdict(crash), "flushed-survives-crash");
  EXPECT_EQ(verdict(crash.with({{"crashes", "1"}})), "holds");
}

}  // namespace
}  // namespace walsim::model
