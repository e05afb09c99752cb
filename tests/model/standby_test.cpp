// Faults that no setting switches on, and proof that v4's two doubtful points are really reached.
#include <gtest/gtest.h>

#include "model/patches/read_paths.hpp"
#include "properties/goal.hpp"
#include "sim/config/experiment.hpp"
#include "tests/model/planted.hpp"

namespace walsim::model {
namespace {

struct Search {
  std::string model;
  sim::Changes settings;
  std::vector<std::string> properties;
  std::vector<std::string> goals{};

  // "holds", "vacuous", or the property violated.
  [[nodiscard]] std::string verdict(const sim::Builder& plant = {}) const {
    sim::Experiment experiment = smallest(model, settings);
    experiment.properties = properties;
    experiment.goals = goals;
    return walsim::model::verdict(experiment, plant);
  }
};

Search one_commit(const std::string& level, const std::string& property) {
  return {"replication",
          {{"wal_writer", "off"}, {"walsenders", "0"}, {"synchronous_commit", level}},
          {property}};
}

TEST(Standby, AWalreceiverThatDoesNotSyncBreaksOnlyTheLevelsThatPromiseIt) {
  const auto plant = [](sim::System& system) {
    system.replace(issue_xlog_fsync, [](Backend& me, const WalFile& file) {
      if (me.server.standby == nullptr) issue_xlog_fsync.original(me, file);
    });
  };
  EXPECT_EQ(one_commit("on", "ack-implies-durable").verdict(), "holds");
  EXPECT_EQ(one_commit("on", "ack-implies-durable").verdict(plant), "ack-implies-durable");
  EXPECT_EQ(one_commit("remote_write", "ack-implies-durable").verdict(plant), "holds");
}

TEST(Standby, RemoteApplyHangsUnlessReplayAsksForAReply) {
  const Search search = one_commit("remote_apply", "no-deadlock");
  EXPECT_EQ(search.verdict(), "holds");
  const auto plant = [](sim::System& system) {
    system.replace(WalRcvRequestApplyReply, [](Backend& /*me*/) {});
  };
  EXPECT_EQ(search.verdict(plant), "no-deadlock");
}

TEST(Standby, AStartupProcessThatSeesNoNewWalFallsBehind) {
  const Search search = one_commit("local", "standby-catches-up");
  EXPECT_EQ(search.verdict(), "holds");
  const auto plant = [](sim::System& system) {
    system.replace(GetWalRcvFlushRecPtr, [](Backend& /*me*/) { return TimedPosition{}; });
  };
  EXPECT_EQ(search.verdict(plant), "standby-catches-up");
}

// What a page callback with v4's quirks has just done.
struct QuirkyRead {
  const Backend& backend;
  PageRequest page;
  Lsn advanced;  // targetPagePtr afterwards

  [[nodiscard]] bool is_historic() const { return page.currTLI != page.tli; }
  [[nodiscard]] bool hit() const { return advanced != page.targetPagePtr; }

  [[nodiscard]] bool hides_a_removal() const {
    const SegNo removed = backend.XLogCtl.lastRemovedSegNo.get();
    return backend.geometry.XLByteToSeg(page.targetPagePtr) <= removed &&
           backend.geometry.XLByteToSeg(advanced) > removed;
  }
};

Lsn observed_v7(XLogReaderState& state, const PageRequest& page) {
  const Lsn advanced = sim::Registry<ReadPath>::named("v7").read(state, page);
  sim::report(QuirkyRead{state.me, page, advanced});
  return advanced;
}

const sim::Register<ReadPath> observed_path{{"observed-v7", "", observed_v7}};

const sim::Register<sim::Goal> quirk_goals{
    {"historic-read", "",
     properties::reached_when<QuirkyRead>([](const QuirkyRead& r) { return r.is_historic(); })},
    {"historic-hit", "", properties::reached_when<QuirkyRead>([](const QuirkyRead& r) {
       return r.is_historic() && r.hit();
     })},
    {"removal-hidden", "",
     properties::reached_when<QuirkyRead>([](const QuirkyRead& r) { return r.hides_a_removal(); })},
};

TEST(V4, CurrTliLetsAHistoricReadTryTheRingButItNeverHits) {
  Search search{"standby",
                {{"read_path", "observed-v7"},
                 {"promote", "any-time"},
                 {"walsenders", "0"},
                 {"readers", "1"},
                 {"workload", "commit:16336"},
                 {"workload_after_promotion", "commit:8168"}},
                {"read-returns-written-bytes", "retained-wal-is-readable"},
                {"historic-read"}};
  EXPECT_EQ(search.verdict(), "holds");
  search.goals = {"historic-hit"};
  EXPECT_EQ(search.verdict(), "vacuous");
}

TEST(V4, AnAdvancedPagePointerHidesARemovalButTheBytesAreRight) {
  Search search{"primary",
                {{"read_path", "observed-v7"},
                 {"logical_walsender_slots", "off"},
                 {"wal_writer", "off"},
                 {"checkpoints", "1"},
                 {"workload", "2*commit:8168"}},
                {"read-returns-written-bytes"},
                {"removal-hidden"}};
  EXPECT_EQ(search.verdict(), "holds");
  search.settings.emplace_back("logical_walsender_slots", "on");
  EXPECT_EQ(search.verdict(), "vacuous");
}

}  // namespace
}  // namespace walsim::model
