// Crashes and slots, as a user meets them. `walsim bugs` covers the fixes of the past.
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

using Crashes = ProgramTest;

TEST_F(Crashes, AProcessCrashLosesNoSectorUnlessAnFsyncFailed) {
  EXPECT_EQ(outcomes({"check", "crash"}, {"crash_kind=process", "failed_fsyncs=off,on"}),
            (Words{"vacuous", "holds"}));
}

TEST_F(Crashes, RecoveryMayItselfCrash) {
  EXPECT_EQ(
      outcomes({"check", "crash"}, {"crashes=2", "walsenders=0", "overwrite_contrecord=on,off"}),
      (Words{"holds", "flushed-bytes-never-change"}));
}

TEST_F(Crashes, OldBytesBehindAReplayedSwitchMayBeSent) {
  EXPECT_EQ(outcomes({"check", "crash"},
                     {"crashes=2", "workload=commit:8168", "workload_after_crash=switch commit:100",
                      "sender=mixed", "walsenders=2", "invalidate_xlblocks=on,off"}),
            (Words{"holds", "read-returns-written-bytes"}));
}

TEST_F(Crashes, ALostNameTakesFlushedWal) {
  EXPECT_EQ(outcomes({"check", "segment-rename", "--property", "flushed-survives-crash"},
                     {"wait_for_segment_install=off,on"}),
            (Words{"flushed-survives-crash", "holds"}));
}

TEST_F(Crashes, ARemovedSegmentThatComesBackHasNotChanged) {
  EXPECT_EQ(outcomes({"check", "torn-page", "--property", "flushed-bytes-never-change"},
                     {"wait_for_segment_install=on,off"}),
            (Words{"holds", "flushed-bytes-never-change"}));
}

TEST_F(Crashes, RandomRunsCrashAndRecover) {
  EXPECT_EQ(outcomes({"fuzz", "crash", "--runs", "500"},
                     {"wait_for_segment_install=on", "overwrite_contrecord=on,off"}),
            (Words{"nothing-found", "flushed-bytes-never-change"}));
}

TEST_F(Crashes, BothOpenRacesHaveATraceAndARepair) {
  const Result result =
      walsim({"bugs", "segment-used-before-rename-is-durable", "slot-minimum-published-late"});
  EXPECT_EQ(result.code, 0);
  EXPECT_TRUE(
      says(result.out, {"acknowledges the commit", "undoes the renaming", "holds in all",
                        "counts as reserved", "reads replicationSlotMinLSN", "holds in all"}));
}

TEST_F(Crashes, ANewLogicalSlotMayStartInASegmentThatIsYetToCome) {
  EXPECT_EQ(outcomes({"check", "slot-reserve"},
                     {"slot_owners=new-logical", "lock_slot_reservation=on,off"}),
            (Words{"holds", "slot-retains-wal"}));
}

TEST_F(Crashes, TheSizeLimitCanTakeTheWalOfASlotsSavedPosition) {
  EXPECT_EQ(outcomes({"check", "slot-advance"},
                     {"max_slot_wal_keep_size=0", "invalidate_by_saved_lsn=off,on"}),
            (Words{"slot-retains-wal", "holds"}));
}

TEST_F(Crashes, SettingsThatDoNotFitAreRefused) {
  expect_refusal({"check", "crash", "--set", "sector_size=3000"}, "power of two");
  expect_refusal({"check", "stale-fd", "--set", "failed_fsyncs=on"}, "needs crashes > 0");
  expect_refusal({"check", "crash", "--set", "slot_owners=physical"}, "need slot_model=full");
}

}  // namespace
}  // namespace walsim::test
