// Crashes, standbys and stops on Debian's server.
#include "real/diff/diff.hpp"
#include "real/scenario/chore.hpp"
#include "tests/real_server/scheduled.hpp"

namespace walsim::test {
namespace {

class Cluster : public Scheduled {
 protected:
  void expect_events(const Words& arguments, const Words& events) const {
    const sim::JsonNode result = verdict(0, kPlainCluster + Words{"--runs=2"} + arguments);
    for (const std::string& event : events)
      EXPECT_GT(count(result["coverage"]["events"][event]), 0) << event;
  }

  [[nodiscard]] std::string bounds(const Words& arguments, int code = 0) const {
    const Result result = fuzz(kPlainCluster + Words{"--runs=2"} + arguments);
    EXPECT_EQ(result.code, code) << result.out << result.err;
    return result.out;
  }
};

TEST_F(Cluster, EachScenarioPassesAndRepeats) {
  for (const char* name : {"real-crash", "real-standby", "real-shutdown"}) {
    scenario_ = name;
    const Words arguments = {"--runs=2", "--set=breakpoints="};
    EXPECT_EQ(verdict(0, arguments + Words{"--threads=1"})["digest"].text(),
              verdict(0, arguments + Words{"--threads=2"})["digest"].text());
  }
}

TEST_F(Cluster, EveryFaultOfADiskHappensAndIsSurvived) {
  scenario_ = "real-crash";
  expect_events(
      {"--set=walsenders=2", "--set=readers=1",
       "--set=workload=short commit:20000 read hang:wal commit:100 fail:wal commit:100 "
       "power:data checkpoint kill:wal commit:100 commit:100 full switch commit:100 resume "
       "slot:logical advance commit:100 power:pg_wal switch commit:100 commit:100"},
      {"short-io", "sync-hung", "sync-failed", "power-lost", "process-killed", "disk-full",
       "writes-lost", "names-lost", "recovered", "client-came-back"});
  expect_events({"--set=workload=commit:100 power power commit:100"}, {"crashed-in-recovery"});
}

TEST_F(Cluster, StandbysFollowThroughFaultsAndAFailover) {
  scenario_ = "real-standby";
  const std::string workload =
      "lag:50@1 commit:100 drop@1 commit:100 cut@2 switch commit:100 sleep:6000 resume power@1 "
      "commit:100 hold@2 checkpoint checkpoint@1 failover@1 commit:100";
  expect_events({"--set=standbys=2", "--set=cascade=on", "--set=synchronous_standby=on",
                 "--set=standby_slot=on", "--set=archive=restore", "--set=workload=" + workload},
                {"connection-dropped", "segment-restored", "promoted", "standby-caught-up"});
}

TEST_F(Cluster, EveryKindOfStopEndsWithClientsAttached) {
  scenario_ = "real-shutdown";
  expect_events({"--set=walsenders=2", "--set=readers=1", "--set=standbys=1",
                 "--set=workload=async:100 stop:smart commit:100 stall:1 abort:9000 stop:fast "
                 "commit:100 resume stop:fast@1 commit:100 stop:immediate commit:100"},
                {"stopped", "stop-delivered", "standby-caught-up"});
}

TEST_F(Cluster, WhatPostgresDoesNotPromiseIsOnlyInTheBounds) {
  scenario_ = "real-standby";
  EXPECT_TRUE(says(bounds({"--set=standbys=2", "--set=workload=cut@1 commit:100 pause failover@1"}),
                   {"had replayed more than the promoted one"}));
  EXPECT_TRUE(says(
      bounds({"--set=standbys=2",
              "--set=workload=cut@1 commit:100 pause failover@1 commit:30000 sleep:12000 power@2"}),
      {"had replayed more than the promoted one"}));
  EXPECT_TRUE(says(bounds({"--set=standbys=1",
                           "--set=workload=cut@1 switch commit:100 switch commit:100 checkpoint"}),
                   {"needed WAL that nothing had retained"}));
  EXPECT_TRUE(says(bounds({"--set=workload=commit:100", "--property=ack-implies-durable"}, 3),
                   {"ack-implies-durable was not tested"}));
}

// With fsync=off, all that is acknowledged before the power fails is lost, with the two warm-ups.
TEST_F(Cluster, ATrapHoldsAProcessUntilItsRelease) {
  scenario_ = "real-crash";
  const auto loss_after = [&](const std::string& events) {
    const Words arguments = {"--runs=1", "--set=inserters=2", "--set=fsync=off",
                             "--set=workload=trap:inserter1/XLogFlush commit:100 | " + events};
    return verdict(1, kPlainCluster + arguments)["message"].text();
  };
  EXPECT_TRUE(says(loss_after("sleep:30000 power"), {"and 1 more"}));
  EXPECT_TRUE(says(loss_after("sleep:30000 release sleep:30000 power"), {"and 2 more"}));
  const Result missed =
      fuzz(kPlainCluster + Words{"--runs=1", "--set=workload=trap:archiver/XLogFlush commit:100"});
  EXPECT_TRUE(says(missed.out, {"1 trap caught nobody"}));
}

TEST_F(Cluster, UnsafeSettingsLoseCommits) {
  scenario_ = "real-crash";
  const sim::JsonNode unsynced =
      verdict(1, kPlainCluster + Words{"--set=fsync=off", "--set=workload=commit:100 power"});
  EXPECT_TRUE(says(unsynced["message"].text(), {"lacks the row of inserter1's commit:"}));
  EXPECT_EQ(on_server({"replay", unsynced["trace"].text()}).code, 1);

  const Words torn =
      kPlainCluster + Words{"--runs=1", "--set=fault_seed=2",
                            "--set=workload=checkpoint commit:100 power:data checkpoint"};
  EXPECT_EQ(fuzz(torn).code, 0);
  EXPECT_EQ(fuzz(torn + Words{"--set=full_page_writes=off"}).code, 1);
}

TEST_F(Cluster, BadInputIsRefusedByName) {
  scenario_ = "real-standby";
  for (const auto& [setting, words] : std::vector<std::pair<std::string, std::string>>{
           {"workload=power@2", "power@2 needs standbys=2"},
           {"synchronous_standby=on", "needs standbys=1"},
           {"workload=trap:xlogflush", "has no such function"},
           {"sector_size=1000", "power of two"},
           {"features=crashs", "crashes"}}) {
    const Result result = fuzz(kPlainCluster + Words{"--set", setting});
    EXPECT_EQ(result.code, 2);
    EXPECT_TRUE(says(result.err, {words}));
  }
}

TEST(Chores, AreWrittenAsTheyAreRead) {
  for (const char* word : {"commit:100", "abort:9000", "abort:page-8", "checkpoint@0",
                           "slot:logical", "power", "power:pg_wal@1", "stop:smart", "lag:50@2",
                           "failover@1", "trap:XLogWrite", "trap:startup/WALRead@1", "release"}) {
    EXPECT_EQ(real::Chore::parse(word).text(), word);
  }
  EXPECT_EQ(real::Chore::parse("STOP:Fast@1").text(), "stop:fast@1");
  EXPECT_EQ(real::Chore::parse("abort:8kB").text(), "abort:8192");
  for (const char* word :
       {"stop", "stop:now", "drop", "drop@0", "lag@1", "commit:100@1", "power@", "full:1", "abort",
        "@1", "powr", "trap", "trap:", "trap:a/", "trap:a/b/c", "release:1"}) {
    EXPECT_THROW(real::Chore::parse(word), sim::InputError) << word;
  }
}

TEST_F(Cluster, ACrashWaitsForItsPlaceInTheCode) {
  const auto crashes = [&](const std::string& workload) {
    const sim::JsonNode result =
        verdict(0, kPlainCluster + Words{"--runs=1", "--set=workload=" + workload});
    return count(result["coverage"]["events"]["power-lost"]);
  };
  EXPECT_EQ(crashes("power:any/XLogFlush commit:100 pause commit:100"), 1);
  EXPECT_EQ(crashes("power:any/pg_backup_stop commit:100 kill"), 0);
}

TEST_F(Cluster, TheSampleConfigurationIsTakenWithItsSettingsUncommented) {
  std::string text;
  const auto sample = real::find_postgres(pg_config_, 1).sharedir() / "postgresql.conf.sample";
  for (const std::string& line : real::lines_of_file(sample))
    text +=
        line.substr(line.size() > 1 && line[0] == '#' && std::islower(line[1]) != 0 ? 1 : 0) + "\n";
  write("all.conf", text);
  const sim::JsonNode server = verdict(
      0, {"--runs=1", "--conf=all.conf", "--set=breakpoints=", "--set=workload=commit:100 power"});
  EXPECT_EQ(server["settings"]["wal_level"].text(), "replica");
  EXPECT_TRUE(says(server["unused"].dump(), {"archive_command", "listen_addresses", "work_mem"}));
  EXPECT_EQ(walsim({"fuzz", "replication", "--runs=10", "--conf=all.conf"}).code, 0);
}

}  // namespace
}  // namespace walsim::test
