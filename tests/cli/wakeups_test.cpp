// Lost wakeups, bounds and livelocks, as a user meets them.
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

class Wakeups : public ProgramTest {
 protected:
  // The bound of each run, for one walsender.
  [[nodiscard]] std::vector<std::int64_t> bounds(const Words& settings) const {
    const Words arguments =
        with_set_options({"check", "wakeup", "--json", "--set", "walsenders=1"}, settings);
    std::vector<std::int64_t> steps;
    for (const sim::JsonNode& run : walsim(arguments).json()) {
      steps.push_back(run["worst_cases"].elements().at(0)["steps"].number(1, 1000));
    }
    return steps;
  }
};

TEST_F(Wakeups, OnlyTheScanAndTheRecheckLoseNone) {
  const Result result =
      walsim({"check", "wakeup", "--property", "no-lost-wakeup", "--set", "sender=physical,logical",
              "--set", "wakeup=scan,cv-v1,cv,cv-recheck"});
  EXPECT_EQ(result.code, 1);
  for (const std::string kind : {"physical", "logical"}) {
    EXPECT_TRUE(says(result.out, {kind + " scan holds", kind + " cv-v1 violated",
                                  kind + " cv violated", kind + " cv-recheck holds"}));
  }
}

TEST_F(Wakeups, TheGapIsToldInOrder) {
  for (const std::string kind : {"physical", "logical"}) {
    EXPECT_TRUE(says(walsim({"check", "wakeup", "--set", "sender=" + kind}).out,
                     {"only a timeout ends the sleep, after 30 s", "reads the flush position",
                      "publishes the flush position", "where nobody is waiting",
                      "joins the wait list", "goes to sleep"}));
  }
}

TEST_F(Wakeups, RepeatedInitialisationFailsWithTheGapClosed) {
  const Result result =
      walsim({"check", "wakeup", "--set", "wakeup=cv-recheck", "--set", "cv_init_once=off"});
  EXPECT_EQ(result.code, 1);
  EXPECT_TRUE(says(result.out, {"no longer on the wait list", "initialises wal_flush_cv"}));
}

TEST_F(Wakeups, RandomRunsFindTheGapAndNotAfterTheRepair) {
  const Result result = walsim({"fuzz", "wakeup", "--set", "wakeup=cv,cv-recheck", "--property",
                                "no-lost-wakeup", "--runs", "300", "--json"});
  EXPECT_EQ(result.json().at(0)["verdict"].text(), "violated");
  EXPECT_EQ(result.json().at(1)["verdict"].text(), "nothing-found");
}

TEST_F(Wakeups, OnlyTheScanPaysForUnusedSlots) {
  const auto scan = bounds({"wakeup=scan", "max_wal_senders=10,100"});
  EXPECT_EQ(scan.at(1) - scan.at(0), 90);
  const auto cv = bounds({"wakeup=cv-recheck", "max_wal_senders=10,100"});
  EXPECT_EQ(cv.at(1), cv.at(0));
}

TEST_F(Wakeups, TheBoundIsExactAndItsTraceAttainsIt) {
  const std::int64_t bound = bounds({"wakeup=cv-recheck"}).at(0);
  const std::string trace = files().at(0);
  const std::string enough = "wakeup_step_limit=" + std::to_string(bound);
  const std::string too_few = "wakeup_step_limit=" + std::to_string(bound - 1);
  EXPECT_EQ(walsim({"replay", trace, "--set", enough}).code, 0);
  EXPECT_EQ(walsim({"replay", trace, "--set", too_few}).code, 1);

  const Result result = walsim(
      {"check", "wakeup", "--set", "walsenders=1", "--set", "wakeup=cv-recheck", "--set", too_few});
  EXPECT_EQ(result.code, 1);
  EXPECT_TRUE(says(result.out, {"bounded-wakeup is violated", "is used up"}));
}

TEST_F(Wakeups, AWakeupThatNeedsATimeoutHasNoBound) {
  const Result result =
      walsim({"check", "wakeup", "--set", "walsenders=1", "--property", "bounded-wakeup"});
  EXPECT_EQ(result.code, 1);
  EXPECT_TRUE(says(result.out, {"nothing happens before a timeout", "30 s"}));
}

TEST_F(Wakeups, ALimitThatRunsOutOnTheWayToALostWakeupIsWhatFails) {
  const Result result = walsim({"check", "wakeup", "--set", "wakeup_step_limit=2", "--json"});
  EXPECT_EQ(result.code, 1);
  EXPECT_EQ(result.json().at(0)["property"].text(), "bounded-wakeup");
}

TEST_F(Wakeups, ALivelockIsAPrefixAndALoopThatReplays) {
  for (const std::string id : {"cv-broadcast-livelock", "cv-cancel-wakeup-storm"}) {
    const Words check =
        id == "cv-broadcast-livelock"
            ? Words{"check", "condition-variable", "--bug", id, "--json"}
            : Words{"check", "wakeup",      "--bug", id, "--json", "--set", "wakeup=cv-recheck",
                    "--set", "latch=coarse"};
    const std::string trace = walsim(check).json().at(0)["trace"].text();
    const Result replay = walsim({"replay", trace});
    EXPECT_EQ(replay.code, 1);
    EXPECT_TRUE(says(replay.out, {"can repeat the same", "and then, for ever:"}));
    EXPECT_EQ(
        walsim({"replay", trace, "--set", "cv_sentinel=on", "--set", "cv_quiet_cancel=on"}).code,
        0);
  }
}

TEST_F(Wakeups, AnEvictionLeavesAWalsenderAsleepUnlessACommitFollows) {
  const Result result = walsim({"check", "eviction-wakeup"});
  EXPECT_EQ(result.code, 1);
  EXPECT_TRUE(says(result.out, {"the WAL writer, which has more to flush",
                                "inserter publishes the flush position 0/8000"}));
  EXPECT_EQ(walsim({"check", "eviction-wakeup", "--set", "workload=commit:24500"}).code, 0);
}

TEST_F(Wakeups, ABoundOnPreemptionsIsRefusedOnlyForLiveness) {
  expect_refusal({"check", "wakeup", "--max-preemptions", "2"}, "unsound for bounded-wakeup");
  EXPECT_EQ(
      walsim({"check", "wakeup", "--max-preemptions", "2", "--property", "no-lost-wakeup"}).code,
      1);
}

// The graph of its 40 million states, which takes 4 GB, has the same bound.
TEST_F(Wakeups, ALargeSystemNeedsNoGraph) {
  const Result result = walsim({"check", "wakeup", "--set", "wakeup=scan", "--set", "walsenders=3",
                                "--max-memory", "600MB"});
  EXPECT_EQ(result.code, 0);
  EXPECT_TRUE(says(result.out, {"bounded-wakeup: at most 47 steps"}));
}

TEST_F(Wakeups, AGraphThatDoesNotFitIsNeverAPass) {
  const Result result =
      walsim({"check", "shutdown", "--set", "walsenders=3", "--max-memory", "600MB"});
  EXPECT_EQ(result.code, 3);
  EXPECT_TRUE(says(result.out, {"incomplete", "takes a graph of every state"}));
}

}  // namespace
}  // namespace walsim::test
