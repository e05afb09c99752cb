// Faults that are planted on the standby alone, in a system that has a real primary too.
#include <gtest/gtest.h>

#include "model/postgres/postgres.hpp"
#include "tests/model/planted.hpp"

namespace walsim::model {
namespace {

sim::Experiment pair_with(const std::string& property, const sim::Changes& settings) {
  const sim::Changes quiet{{"wal_writer", "off"},
                           {"walsenders", "0"},
                           {"synchronous_standby", "off"},
                           {"wakeup", "cv-recheck"}};
  sim::Experiment experiment = smallest("replication", quiet).with(settings);
  experiment.properties = {property};
  return experiment;
}

void expect_caught(const std::string& property, const sim::Changes& settings,
                   const sim::Builder& plant) {
  EXPECT_EQ(full_verdict(pair_with(property, settings)), "holds");
  EXPECT_EQ(verdict(pair_with(property, settings), plant), property);
}

TEST(BothServers, AStandbyThatDoesNotSyncLosesFlushedWal) {
  expect_caught("flushed-survives-crash", {{"standby_crashes", "1"}}, [](sim::System& system) {
    system.replace(issue_xlog_fsync, [](Backend& me, const WalFile& file) {
      if (me.server.standby == nullptr) issue_xlog_fsync.original(me, file);
    });
  });
}

TEST(BothServers, ACrashToComeDoesNotHideACommitThatHangs) {
  const sim::Changes crash{
      {"synchronous_standby", "on"}, {"crashes", "1"}, {"after_recovery", "stop"}};
  expect_caught("no-deadlock", crash, [](sim::System& system) {
    system.leave_out(XLogWalRcvFlush, XLogWalRcvSendReply);
  });
}

TEST(BothServers, OneWriteCannotPassTheEndOfTheRing) {
  expect_caught("no-panic", {}, [](sim::System& system) {
    system.replace_in(XLogWrite, pg_pwrite,
                      [](Backend& me, const WalFile& fd, const WalImage* ring, Lsn from, Lsn upto) {
                        return pg_pwrite.original(me, fd, ring, from, upto + 2 * XLOG_BLCKSZ);
                      });
  });
}

TEST(BothServers, AStandbyThatWipesItsSegmentOnReconnectingChangesFlushedBytes) {
  const auto plant = [](sim::System& system) {
    system.replace(XLogFileInit, [](Backend& me, SegNo segno, TimeLine tli) {
      const WalFile file = XLogFileInit.original(me, segno, tli);
      if (me.server.standby != nullptr) {
        me.server.pg_wal.pwrite(file, [](WalDirectory::Contents& contents) { contents = {}; });
        sim::report(PositionPublished{me});
      }
      return file;
    });
  };
  expect_caught("flushed-bytes-never-change", {{"connection_drops", "1"}}, plant);
}

TEST(BothServers, AStandbyThatReplaysALostRecordReplaysALeftover) {
  const sim::Changes crash{
      {"crashes", "1"}, {"workload_after_crash", ""}, {"send_limit", "inserted"}};
  EXPECT_EQ(verdict(pair_with("replay-is-prefix-of-inserted", crash)),
            "replay-is-prefix-of-inserted");
}

TEST(BothServers, AStandbysWalsenderMayNotOvertakeItsWalreceiver) {
  const auto plant = [](sim::System& system) {
    system.replace(GetStandbyFlushRecPtr, [](Backend& me) {
      return TimedPosition{me.server.system.find<Server>()->XLogCtl.logFlushResult.load(),
                           kFirstTimeLine};
    });
  };
  EXPECT_EQ(verdict(pair_with("sent-is-flushed", {{"standby_walsenders", "2"}}), plant),
            "sent-is-flushed");
}

TEST(BothServers, APromotedStandbyKeepsItsPositionsInOrder) {
  expect_caught("positions-ordered", {{"promote", "any-time"}}, [](sim::System& system) {
    system.replace(WaitXLogInsertionsToFinish, [](Backend& me, Lsn upto) {
      return me.server.standby != nullptr ? upto : WaitXLogInsertionsToFinish.original(me, upto);
    });
  });
}

struct Victim {
  Victim(const sim::System& system, const std::string& name) {
    for (const ServerView* server : servers_of(system)) {
      for (const auto& proc : static_cast<const Server*>(server)->procs) {
        if (proc->name == name) latch = &proc->procLatch;
      }
    }
  }

  const Latch* latch = nullptr;
};

TEST(BothServers, EachSleeperOfAPairCanLoseItsWakeup) {
  const auto deaf = [](sim::System& system) {
    system.replace(WalRcvRequestApplyReply, [](Backend& me) {
      me.server.standby->WalRcv.apply_reply_requested.store(true);
    });
  };
  const sim::Changes remote_apply{{"synchronous_standby", "on"},
                                  {"synchronous_commit", "remote_apply"},
                                  {"walrcv_flusher", "on"}};
  expect_caught("no-lost-wakeup", remote_apply, deaf);

  const auto never_set = [](sim::System& system) {
    system.replace(SetLatch, [](Latch& latch) {
      if (&latch != sim::current->system->find<Victim>()->latch) SetLatch.original(latch);
    });
  };
  for (const std::string name : {"inserter", "standby.startup", "standby.flusher"}) {
    const auto plant = [&](sim::System& system) {
      system.make<Victim>(system, name);
      never_set(system);
    };
    const std::string found = full_verdict(pair_with("no-lost-wakeup", remote_apply), plant);
    EXPECT_TRUE(found.starts_with("no-lost-wakeup: " + name + " sleeps")) << found;
  }
}

TEST(BothServers, AWalsenderIsJudgedAgainOnceItsStandbyHasReconnected) {
  struct Connections {
    sim::Cell<bool>& dropped;
  };
  // Flushes wake nobody once a walsender has lost its connection.
  const auto plant = [](sim::System& system) {
    auto& dropped =
        system.make<Connections>(Connections{system.make<sim::Cell<bool>>(system, "dropped")})
            .dropped;
    system.replace(WalSndWakeup, [](Backend& me, bool physical, bool logical) {
      if (!me.server.system.find<Connections>()->dropped.load())
        WalSndWakeup.original(me, physical, logical);
    });
    system.on<fact::ErrorRaised>(
        [&dropped](const fact::ErrorRaised& /*error*/) { dropped.set(true); });
  };
  expect_caught("bounded-wakeup", {{"connection_drops", "1"}}, plant);
}

TEST(BothServers, AStandbyOfAScriptMustCatchUpToo) {
  sim::Experiment experiment = sim::Experiment("standby").with(
      {{"segment_pages", "2"}, {"wal_buffers", "2"}, {"walsenders", "0"}});
  experiment.properties = {"standby-catches-up"};
  EXPECT_EQ(verdict(experiment), "holds");
  const auto plant = [](sim::System& system) {
    system.replace(GetWalRcvFlushRecPtr, [](Backend& /*me*/) { return TimedPosition{}; });
  };
  EXPECT_EQ(verdict(experiment, plant), "standby-catches-up");
}

}  // namespace
}  // namespace walsim::model
