// Standbys, synchronous replication, promotion and sending early, as a user runs them.
#include "sim/base/text.hpp"
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

using Replication = ProgramTest;

TEST_F(Replication, SendingEarlyIsSafeOnlyWithSafeguards) {
  const Result result =
      walsim({"check", "early-send", "--set", "send_limit=inserted", "--out", "t.json"});
  EXPECT_EQ(result.code, 1);
  EXPECT_TRUE(says(result.out, {"the standby has diverged", "sent unflushed", "sends the WAL",
                                "replays the COMMIT record"}));
  // The replay may come before or after the primary's recovery; both runs are of the least length.
  EXPECT_TRUE(says(walsim({"replay", "t.json", "--steps"}).out,
                   {"sends the WAL", "cuts the power", "resumes the log"}));
  EXPECT_EQ(outcomes({"check", "early-send"}, {"send_limit=flushed,inserted-guarded"}),
            (Words{"holds", "holds"}));
}

// `walsim bugs` then shows that each of them fails.
TEST_F(Replication, EverySafeguardIsLeftOutByAWrongFix) {
  const std::string bug = walsim({"list", "bugs", "early-send-unguarded"}).out;
  const std::string refusal = walsim({"check", "early-send", "--set", "omit_safeguard=?"}).err;
  const std::string choices = refusal.substr(refusal.find("none"));
  int safeguards = 0;
  for (const std::string_view word : sim::split(choices, " ,\n")) {
    if (word.find('-') == std::string_view::npos) continue;
    ++safeguards;
    EXPECT_TRUE(says(bug, {"omit_safeguard = \"" + std::string(word) + "\""}));
  }
  EXPECT_EQ(safeguards, 11) << refusal;
}

TEST_F(Replication, ACommitIsDurableAtEveryLevelThatWaits) {
  EXPECT_EQ(
      outcomes({"check", "sync-rep"}, {"inserters=1", "workload=commit:100", "standby_crashes=1",
                                       "synchronous_commit=off,remote_write,on,remote_apply"}),
      (Words{"ack-implies-durable", "holds", "holds", "holds"}));
}

TEST_F(Replication, ACommitOutlivesAFlusherADropAndAFailover) {
  for (const char* extra : {"walrcv_flusher=on", "connection_drops=1", "promote=any-time"}) {
    EXPECT_EQ(outcomes({"check", "sync-rep"}, {"inserters=1", "workload=commit:100", extra}),
              Words{"holds"})
        << extra;
  }
}

TEST_F(Replication, OnlyARecheckWakesAStandbysWalsendersWhenDue) {
  EXPECT_EQ(outcomes({"check", "cascade"}, {"wakeup=scan-on-switch,cv-v1,cv,cv-recheck"}),
            (Words{"no-lost-wakeup", "no-needless-wakeup", "no-lost-wakeup", "holds"}));
}

TEST_F(Replication, ReadersFollowAPromotionOnEveryReadPath) {
  EXPECT_EQ(outcomes({"check", "promotion"}, {"walsenders=1", "readers=1", "read_path=head,v4,v7"}),
            (Words{"holds", "holds", "holds"}));
}

// The scenario requires the error to happen, so with a slot its pass is vacuous.
TEST_F(Replication, AStandbyWithoutASlotMayBeOvertaken) {
  EXPECT_EQ(outcomes({"check", "left-behind"}, {"standby_slot=off,on"}),
            (Words{"holds", "vacuous"}));
}

TEST_F(Replication, FuzzingFindsNothingInTheFaithfulModel) {
  for (const char* scenario : {"early-send", "sync-rep", "promotion", "replication", "standby"}) {
    EXPECT_EQ(outcomes({"fuzz", scenario, "--runs", "200"}), Words{"nothing-found"}) << scenario;
  }
  EXPECT_EQ(outcomes({"fuzz", "replication", "--runs", "300"}, {"send_limit=inserted-guarded"}),
            Words{"nothing-found"});
  EXPECT_EQ(outcomes({"fuzz", "cascade", "--runs", "200"}, {"wakeup=cv-recheck"}),
            Words{"nothing-found"});
}

TEST_F(Replication, FuzzingFindsAndShrinksADivergence) {
  const Result result = walsim({"fuzz", "replication", "--set", "send_limit=inserted", "--property",
                                "standby-is-prefix-of-primary", "--json"});
  ASSERT_EQ(result.code, 1);
  const sim::JsonNode run = result.json().at(0);
  EXPECT_EQ(run["settings"]["inserters"].dump(), "1");
  EXPECT_EQ(run["settings"]["crashes"].dump(), "1");
  EXPECT_TRUE(says(walsim({"replay", run["trace"].text()}).out, {"the standby has diverged"}));
}

TEST_F(Replication, EachPublicReportHasAScenarioThatFails) {
  EXPECT_EQ(outcomes({"check", "promotion-while-following"}), Words{"no-panic"});
  EXPECT_EQ(outcomes({"check", "promotion-crash"}), Words{"one-writer-per-timeline"});
  EXPECT_EQ(outcomes({"check", "cancelled-wait"}, {"cancel_sync_waits=on,off"}),
            (Words{"failover-keeps-commits", "holds"}));
}

TEST_F(Replication, CheckSaysThatAScenarioWithNoWorkloadIsForFuzz) {
  for (const char* scenario : {"primary", "crash-loop", "replication", "standby"}) {
    const Result result = walsim({"check", scenario, "--json"});
    EXPECT_EQ(result.code, 4);
    EXPECT_TRUE(says(result.json().at(0)["reason"].text(), {"meant for `walsim fuzz`"}))
        << scenario;
  }
  const Result other = walsim({"check", "stale-fd", "--set=workload=commit:100", "--json"});
  EXPECT_FALSE(says(other.json().at(0)["reason"].text(), {"fuzz"}));
}

TEST_F(Replication, SettingsThatDoNotFitTogetherAreRefused) {
  expect_refusal({"check", "sync-rep", "--set", "omit_safeguard=hold-replay"},
                 "needs send_limit=inserted-guarded");
  expect_refusal({"check", "early-send", "--set", "physical_ring_reads=off"}, "only in the ring");
  expect_refusal({"check", "early-send", "--set", "standby_slot=on", "--set", "standby_crashes=1"},
                 "its slot has given up");
  expect_refusal({"check", "sync-rep", "--set", "promote=caught-up"}, "needs a scripted primary");
  expect_refusal({"check", "cancelled-wait", "--set", "standbys=2"}, "the model standby allows it");
  expect_refusal({"check", "second-standby", "--set", "broken_record=100"},
                 "beyond its first page");
  expect_refusal({"check", "crash", "--set", "waiters=standby_write"}, "needs a standby");
  expect_refusal({"check", "wait-for", "--set", "waiters=primary_flush"}, "needs promote");
  expect_refusal({"check", "crash", "--set", "shutdown=fast"}, "cannot be combined with crashes");
  expect_refusal({"check", "crash", "--set", "subscribers=1"}, "slot_model=full");
  expect_refusal({"check", "cascade", "--set", "workload=switch"}, "cannot switch segments");
}

}  // namespace
}  // namespace walsim::test
