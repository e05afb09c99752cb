// Verdicts that are easy to get wrong: passes that would say too much, and false alarms.
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

class Judging : public ProgramTest {
 protected:
  // One search of `scenario`, with its own properties unless `property` is given.
  [[nodiscard]] sim::JsonNode check(const std::string& scenario, const std::string& property,
                                    const Words& settings) const {
    Words arguments{"check", scenario, "--json"};
    if (!property.empty()) arguments.insert(arguments.end(), {"--property", property});
    return walsim(with_set_options(arguments, settings)).json().at(0);
  }

  // The same for a model, at the smallest sizes.
  [[nodiscard]] sim::JsonNode check_model(const std::string& model, const std::string& property,
                                          const Words& settings) const {
    write("small.toml", "model = \"" + model + "\"\nproperties = [\"" + property + "\"]\n" + R"(
[settings]
walsenders = 0
wal_writer = "off"
segment_pages = 2
wal_buffers = 2
insertion_locks = 1
latch = "coarse"
)");
    return check("small.toml", "", settings);
  }

  static std::string verdict(const sim::JsonNode& run) { return run["verdict"].text(); }

  static testing::AssertionResult fails_with(const sim::JsonNode& run, const Words& message) {
    if (verdict(run) != "violated") return testing::AssertionFailure() << run.dump();
    return says(run["message"].text(), message);
  }

  static testing::AssertionResult holds_within(const sim::JsonNode& run, const Words& bounds) {
    if (verdict(run) != "holds") return testing::AssertionFailure() << run.dump();
    return says(run["bounds"].dump(), bounds);
  }
};

TEST_F(Judging, AStandbysWalsenderMustBeWokenToo) {
  EXPECT_TRUE(fails_with(
      check_model("replication", "bounded-wakeup",
                  {"synchronous_standby=off", "standby_walsenders=1", "wakeup=scan-on-switch"}),
      {"standby.walsender has yet to act"}));
}

TEST_F(Judging, ReplayFromARestartedStandbysOwnFilesWakesNoPhysicalWalsender) {
  const auto run = [&](const std::string& crashes) {
    return check_model("replication", "no-lost-wakeup",
                       {"wakeup=cv-recheck", "standby_walsenders=2", "standby_crashes=" + crashes});
  };
  EXPECT_TRUE(fails_with(run("1"), {"standby.walsender2 sleeps"}));
  EXPECT_EQ(verdict(run("0")), "holds");
}

TEST_F(Judging, AStandbyThatIsAheadOfItsPrimaryNeverCatchesUp) {
  const auto run = [&](const std::string& fix) {
    return check_model("replication", "standby-catches-up",
                       {"workload=commit:25000", "workload_after_crash=commit:100", "crashes=1",
                        "crash_kind=process", "synchronous_standby=off", "spare_segments=1",
                        "wal_keep_size=1MB", "overwrite_contrecord=" + fix});
  };
  EXPECT_TRUE(fails_with(run("off"), {"refused for ever", "asks for the WAL from 0/8000"}));
  EXPECT_EQ(verdict(run("on")), "holds");
}

TEST_F(Judging, AStandbyWhoseSlotHasLetGoNeverCatchesUp) {
  EXPECT_TRUE(fails_with(check("standby-slot", "standby-catches-up", {"retry_bad_page_header=off"}),
                         {"refused for ever", "it has a slot"}));
  EXPECT_TRUE(holds_within(check("left-behind", "standby-catches-up", {}),
                           {"does not judge a standby without a slot"}));
}

TEST_F(Judging, AnAsynchronousFailoverIsLeftToAPropertyOfItsOwn) {
  const Words failover{"promote=any-time", "synchronous_standby=off", "crashes=1",
                       "after_recovery=stop"};
  EXPECT_TRUE(holds_within(check_model("replication", "ack-implies-durable", failover),
                           {"a failover can lose one", "failover-keeps-commits"}));
  EXPECT_TRUE(fails_with(check_model("replication", "failover-keeps-commits", failover),
                         {"is acknowledged"}));
}

TEST_F(Judging, APassSaysThatNoClientReconnects) {
  EXPECT_TRUE(holds_within(check_model("primary", "retained-wal-is-readable",
                                       {"walsenders=1", "consumer_disconnects=on"}),
                           {"never reconnects"}));
}

TEST_F(Judging, APassSaysWhichPropertyHadNothingToJudge) {
  EXPECT_TRUE(
      holds_within(check("crash", "", {"walsenders=0"}), {"sent-is-flushed has nothing to judge"}));
}

TEST_F(Judging, TheSettingsOfACrashReachTheStandby) {
  const auto run = [&](const std::string& setting) {
    return check("sync-rep", "ack-implies-durable",
                 {"crashes=0", "standby_crashes=1", "inserters=1", "segment_pages=1",
                  "workload=commit:8200", setting});
  };
  EXPECT_EQ(verdict(run("sector_size=4kB")), "violated");
  EXPECT_TRUE(holds_within(run("sector_size=8kB"), {"sectors of 8192 bytes"}));
  EXPECT_TRUE(holds_within(run("crash_kind=process"), {"1 process crash of standby"}));
}

TEST_F(Judging, AStandbysFsyncCanFail) {
  const auto with = [&](const std::string& fails, const std::string& repaired) {
    return verdict(check_model("replication", "ack-implies-durable",
                               {"standby_crashes=1", "crash_kind=process", "failed_fsyncs=" + fails,
                                "rewrite_wal_at_recovery=" + repaired}));
  };
  EXPECT_EQ(with("off", "off"), "holds");
  EXPECT_EQ(with("on", "off"), "violated");
  EXPECT_EQ(with("on", "on"), "holds");
}

TEST_F(Judging, TheLockFreeRingStartsAgainAfterRecoveryAndPromotion) {
  for (const char* property : {"no-deadlock", "no-panic"}) {
    const std::string ring = "ring_init=lock-free-v2";
    EXPECT_EQ(
        verdict(check_model("primary", property,
                            {ring, "workload=commit:25000", "crashes=1", "crash_kind=process"})),
        "holds");
    EXPECT_EQ(verdict(check_model(
                  "replication", property,
                  {ring, "workload=commit:16200", "synchronous_standby=off", "promote=any-time"})),
              "holds");
  }
}

// The fault is in ConditionVariablePrepareToSleep, so each of its callers has it.
TEST_F(Judging, AResetAfterJoiningAWaitListReachesWalsendersToo) {
  const Result result =
      walsim({"check", "wakeup", "--set", "cv_reset_latch=after-enqueue", "--out", "t.json"});
  EXPECT_EQ(result.code, 1);
  EXPECT_TRUE(says(walsim({"replay", "t.json", "--steps"}).out,
                   {"joins the wait list", "clears its latch"}));
}

TEST_F(Judging, AStandbysSendsAreHeldAgainstItsOwnPosition) {
  EXPECT_EQ(verdict(check("cascade", "sent-is-flushed", {})), "holds");
  EXPECT_EQ(verdict(check("promotion", "sent-is-flushed", {"promote=any-time"})), "holds");
}

TEST_F(Judging, AReaderWithoutASlotMayLoseTheFirstPartOfARecord) {
  const Words overtaken{"short_io=on", "segment_pages=1", "checkpoints=1", "checkpoint_after=1",
                        "workload=commit:8168 commit:16336"};
  for (Words reader : {Words{"readers=1", "reader_slots=off"},
                       Words{"walsenders=1", "logical_walsender_slots=off"}}) {
    reader.insert(reader.end(), overtaken.begin(), overtaken.end());
    EXPECT_TRUE(holds_within(check_model("primary", "retained-wal-is-readable", reader),
                             {"does not judge a reader without a slot"}));
  }
}

TEST_F(Judging, AWalsenderOwesNothingWhileItCannotSend) {
  EXPECT_TRUE(
      holds_within(check("async-commit", "",
                         {"crashes=1", "commit_delay=100", "workload=async:100", "latch=coarse"}),
                   {"how long a walsender takes to be started"}));
  for (const char* away : {"after_recovery=stop", "consumer_stalls=on"}) {
    EXPECT_EQ(verdict(check_model("primary", "bounded-wakeup",
                                  {"walsenders=1", "wakeup=cv-recheck", "crashes=1", away})),
              "holds")
        << away;
  }
  EXPECT_EQ(verdict(check("promotion", "bounded-wakeup",
                          {"walsenders=1", "wakeup=cv-recheck", "readers_start=after-promotion",
                           "commit_delay=100"})),
            "holds");
}

TEST_F(Judging, AFlushThatWaitsInAStoreBufferIsOwedOnlyOnce) {
  EXPECT_EQ(
      verdict(check("wakeup", "bounded-wakeup",
                    {"walsenders=1", "wakeup=cv-recheck", "latch=coarse", "memory_model=tso"})),
      "holds");
}

TEST_F(Judging, TheWalWriterNeedsARoundForEachSegmentInTheRing) {
  const auto run = [&](Words settings) {
    settings.insert(settings.end(),
                    {"wal_writer=on", "wal_writer_idle_rounds=2", "workload=async:50000"});
    return check_model("primary", "async-commit-flushed", settings);
  };
  EXPECT_TRUE(fails_with(run({"wal_buffers=8"}), {"can stay unflushed for 0.8 s"}));
  EXPECT_EQ(verdict(run({"wal_buffers=8", "write_past_segment_end=on"})), "holds");
  EXPECT_EQ(verdict(run({"wal_buffers=4", "segment_pages=4"})), "holds");
}

}  // namespace
}  // namespace walsim::test
