// Each safety property of a primary holds on the faithful model, and fails on the same scenario
// once a fault is planted.
#include <gtest/gtest.h>

#include "model/patches/read_paths.hpp"
#include "sim/config/experiment.hpp"
#include "tests/model/planted.hpp"

namespace walsim::model {
namespace {

// v6, but dropping the descriptor where v6 closes it.
Lsn forgetful(XLogReaderState& state, const PageRequest& page) {
  const Lsn next = sim::Registry<ReadPath>::named("v4").read(state, page);
  if (next != page.targetPagePtr) state.seg.ws_file = std::nullopt;
  return next;
}

const sim::Register<ReadPath> forgetful_path{{"forgetful", "", forgetful}};

struct Trial {
  sim::Changes settings;
  std::vector<std::string> properties{"no-stale-fd",
                                      "no-unexpected-pageaddr",
                                      "retained-wal-is-readable",
                                      "no-fd-leak",
                                      "read-returns-written-bytes",
                                      "sent-is-flushed",
                                      "positions-ordered",
                                      "no-deadlock",
                                      "no-panic"};
  std::vector<std::string> goals{};

  // "holds", "vacuous", or the property violated and its message.
  [[nodiscard]] std::string verdict(const sim::Builder& plant = {}) const {
    const sim::Changes base{{"wal_writer", "off"}, {"workload", "4*commit:8168"}};
    sim::Experiment experiment = smallest("primary", base).with(settings);
    experiment.properties = properties;
    experiment.goals = goals;
    return full_verdict(experiment, plant);
  }
};

testing::AssertionResult begins(const std::string& text, std::string_view start) {
  return text.starts_with(start) ? testing::AssertionSuccess()
                                 : testing::AssertionFailure() << text;
}

TEST(Primary, ADescriptorThatIsDroppedLeaks) {
  EXPECT_EQ((Trial{{{"read_path", "v6"}}}.verdict()), "holds");
  EXPECT_TRUE(begins(Trial{{{"read_path", "forgetful"}}}.verdict(), "no-fd-leak"));
}

TEST(Primary, AWriterThatDoesNotWaitForInsertersOvertakesThem) {
  const Trial trial{{{"walsenders", "0"}}};
  EXPECT_EQ(trial.verdict(), "holds");
  const auto plant = [](sim::System& system) {
    system.replace(WaitXLogInsertionsToFinish, [](Backend& /*me*/, Lsn upto) { return upto; });
  };
  EXPECT_TRUE(begins(trial.verdict(plant), "positions-ordered"));
}

TEST(Primary, SendingUpToTheWritePositionSendsUnflushedWal) {
  const Trial trial{{{"sender", "physical"}}};
  EXPECT_EQ(trial.verdict(), "holds");
  const auto plant = [](sim::System& system) {
    system.replace(GetFlushRecPtr, [](Backend& me) { return me.XLogCtl.logWriteResult.load(); });
  };
  EXPECT_TRUE(begins(trial.verdict(plant), "sent-is-flushed"));
}

TEST(Primary, AnInserterThatHidesItsProgressWaitsForItself) {
  const Trial trial{{{"walsenders", "0"}, {"workload", "insert:20000"}}};
  EXPECT_EQ(trial.verdict(), "holds");
  const auto plant = [](sim::System& system) {
    system.replace(WALInsertLockUpdateInsertingAt, [](Backend& /*me*/, Lsn /*insertingAt*/) {});
  };
  EXPECT_TRUE(begins(trial.verdict(plant), "no-deadlock"));
}

TEST(Primary, AWriteThatDoesNothingFailsTheFlush) {
  const auto plant = [](sim::System& system) {
    system.replace(XLogWrite, [](Backend&, XLogwrtRqst, TimeLine, bool) {});
  };
  EXPECT_EQ((Trial{{{"workload", "commit:32"}}}.verdict(plant)),
            "no-panic: xlog flush request 0/40C0 is not satisfied --- flushed only to 0/40A0");
}

TEST(Primary, AStaleDescriptorOnSwitchPaddingFindsNoMagicNumber) {
  Trial trial{{{"read_path", "v7"}, {"workload", "switch 3*commit:8168"}}};
  EXPECT_EQ(trial.verdict(), "holds");
  trial.settings.emplace_back("read_path", "v4");
  trial.settings.emplace_back("server_version", "19");
  trial.settings.emplace_back("workload", "switch commit:8152 insert:24000 flush");
  trial.properties = {"retained-wal-is-readable"};
  EXPECT_EQ(trial.verdict(),
            "retained-wal-is-readable: could not find record while sending logically-decoded "
            "data: invalid magic number 0000 in WAL segment 000000010000000000000002, LSN "
            "0/0000A000, offset 8192");
}

Trial with_checkpoint(const sim::Changes& more) {
  Trial trial{{{"checkpoints", "1"},
               {"checkpoint_after", "1"},
               {"segment_pages", "1"},
               {"workload", "commit:8400 commit:8400"}}};
  trial.settings.insert(trial.settings.end(), more.begin(), more.end());
  trial.goals = {"segment-removed"};
  return trial;
}

TEST(Primary, ACheckpointHonoursARestartPosition) {
  const Trial trial = with_checkpoint({});
  EXPECT_EQ(trial.verdict(), "holds");
  const auto plant = [](sim::System& system) {
    system.replace(XLogGetReplicationSlotMinimumLSN, [](Backend& /*me*/) { return Lsn{}; });
  };
  EXPECT_TRUE(begins(trial.verdict(plant), "retained-wal-is-readable: requested WAL segment"));
}

TEST(Primary, AReaderWithoutASlotMayBeRefusedARecycledPage) {
  Trial trial = with_checkpoint({{"walsenders", "0"}, {"readers", "1"}, {"reader_slots", "off"}});
  const auto must_be_refused = [](sim::System& system) {
    const sim::GoalId refused = system.add_goal("refused");
    system.on<PageRejected>([=](const PageRejected& /*event*/) { sim::reach(refused); });
  };
  EXPECT_EQ(trial.verdict(must_be_refused), "holds");
}

TEST(Primary, AScenarioInWhichNoPageLeavesTheRingIsVacuous) {
  Trial trial{{{"read_path", "v4"}, {"wal_buffers", "8"}}};
  trial.goals = {"page-left-ring"};
  EXPECT_EQ(trial.verdict(), "vacuous");
}

TEST(Primary, ShortTransfersAndInterruptsAreRetried) {
  EXPECT_EQ((Trial{{{"sender", "physical"},
                    {"workload", "commit:2000"},
                    {"short_io", "on"},
                    {"interrupted_writes", "on"},
                    {"failed_opens", "on"},
                    {"consumer_disconnects", "on"}}}
                 .verdict()),
            "holds");
}

}  // namespace
}  // namespace walsim::model
