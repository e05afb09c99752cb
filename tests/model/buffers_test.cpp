// Shared buffers: each property fails on a planted fault, and scans cost what the source says.
#include <gtest/gtest.h>

#include "model/postgres/postgres.hpp"
#include "sim/config/experiment.hpp"
#include "sim/process/execution.hpp"
#include "sim/run/fair.hpp"
#include "tests/model/planted.hpp"

namespace walsim::model {
namespace {

sim::Experiment experiment_with(const sim::Changes& settings) {
  const sim::Changes small{{"segment_pages", "16"}, {"wal_buffers", "4"}, {"insertion_locks", "1"}};
  sim::Experiment experiment = sim::Experiment("shared-buffers").with(small).with(settings);
  experiment.properties = {"checksum-valid", "wal-before-data", "lock-modes-exclude",
                           "no-lost-wakeup", "no-deadlock",     "no-panic"};
  return experiment;
}

sim::Experiment three_modes() {
  return experiment_with(
      {{"backends", "fsm-update write | fsm-search | fsm-update"}, {"data_checksums", "off"}});
}

void never_wake_exclusive(sim::System& system) {
  system.replace(BufferLockWakeup, [](BufferUser& me, BufferDesc& buf, bool /*wake_exclusive*/) {
    BufferLockWakeup.original(me, buf, false);
  });
}

TEST(Buffers, AWaiterThatIsPassedOverHasLostItsWakeup) {
  sim::Experiment experiment = three_modes();
  EXPECT_EQ(verdict(experiment), "holds");
  EXPECT_EQ(verdict(experiment, never_wake_exclusive), "no-lost-wakeup");
  experiment.properties = {"no-deadlock"};
  EXPECT_EQ(verdict(experiment, never_wake_exclusive), "no-deadlock");
}

bool upgrade_regardless(BufferUser& me, BufferDesc& buf) {
  using enum BufferLockMode;
  if (me.lockmode != share) return true;
  buf.state.update([](BufferState& state) {
    --state.lock.share;
    ++state.lock.share_exclusive;
  });
  me.lockmode = share_exclusive;
  sim::report(fact::ContentLockChanged{me.backend, buf, share, share_exclusive});
  return true;
}

TEST(Buffers, AnUpgradeThatIgnoresTheOtherHolderBreaksExclusion) {
  const auto plant = [](sim::System& system) {
    system.replace(SharedBufferBeginSetHintBits, upgrade_regardless);
  };
  EXPECT_EQ(verdict(three_modes(), plant), "lock-modes-exclude");
}

TEST(Buffers, AWriteThatSkipsTheFlushOutrunsItsWal) {
  const sim::Experiment experiment = experiment_with({{"backends", "seq-scan | write"}});
  EXPECT_EQ(verdict(experiment), "holds");
  const auto plant = [](sim::System& system) { system.replace(XLogFlush, [](Backend&, Lsn) {}); };
  EXPECT_EQ(verdict(experiment, plant), "wal-before-data");
}

TEST(Buffers, AWriteInFlightNeedsACopyOrTheNewLock) {
  for (const std::string lock : {"share-copy", "share", "share-exclusive"}) {
    sim::Experiment experiment = experiment_with(
        {{"backends", "index-scan | write"}, {"async_writes", "on"}, {"hint_lock", lock}});
    experiment.goals = {"page-used-during-write"};
    EXPECT_EQ(verdict(experiment), lock == "share" ? "checksum-valid" : "holds") << lock;
  }
}

TEST(Buffers, ASpoiledPageIsReadBackOnlyIfItsHintLeftItClean) {
  sim::Experiment experiment =
      experiment_with({{"backends", "fsm-update fsm-search | write evict fsm-search"}});
  experiment.goals = {"page-read-back"};
  EXPECT_EQ(verdict(experiment), "holds");
  experiment.settings.set("hint_lock", "share");
  experiment.properties = {"no-panic"};
  EXPECT_EQ(verdict(experiment), "no-panic");

  // A hint on a tuple sets BM_JUST_DIRTIED, so the page is written again before it is evicted.
  experiment.settings.set("backends", "index-scan | write evict seq-scan");
  EXPECT_EQ(verdict(experiment), "holds");
}

struct Costs {
  unsigned lock_operations = 0;
  unsigned upgrades = 0;
  unsigned copies = 0;
  unsigned hints = 0;
  bool operator==(const Costs&) const = default;
};

constexpr unsigned kPages = 30;
constexpr unsigned kTuples = kPages * 20;

Costs costs_of(const std::string& scan, const std::string& lock) {
  sim::System system;
  experiment_with({{"backends", scan + " write"},
                   {"hint_lock", lock},
                   {"heap_pages", std::to_string(kPages)},
                   {"tuples_per_page", std::to_string(kTuples / kPages)}})
      .build(system);
  Costs costs;
  system.on<fact::BufferAtomics>([&](const fact::BufferAtomics& event) {
    if (event.purpose == fact::BufferAtomics::Purpose::content_lock)
      costs.lock_operations += event.count;
    if (event.purpose == fact::BufferAtomics::Purpose::upgrade) costs.upgrades += event.count;
  });
  system.on<fact::DataPageCopied>([&](const fact::DataPageCopied& /*event*/) { ++costs.copies; });
  system.on<fact::HintSet>([&](const fact::HintSet& /*event*/) { ++costs.hints; });
  sim::Execution run(system);
  run.start();
  EXPECT_EQ(sim::finish_fairly(run, 1'000'000), sim::Ending::settled);
  return costs;
}

TEST(Buffers, TheNewLockTradesPageCopiesForUpgrades) {
  // Each page is locked and unlocked once more to be written, and copied for its image too.
  EXPECT_EQ(costs_of("seq-scan", "share-copy"), (Costs{4 * kPages, 0, 2 * kPages, kTuples}));
  EXPECT_EQ(costs_of("seq-scan", "share-exclusive"), (Costs{4 * kPages, kPages, 0, kTuples}));
  EXPECT_EQ(costs_of("index-scan", "share-exclusive"),
            (Costs{2 * kTuples + 2 * kPages, kTuples, 0, kTuples}));
}

}  // namespace
}  // namespace walsim::model
