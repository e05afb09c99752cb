// walsim fuzz.
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

using Fuzz = ProgramTest;

TEST_F(Fuzz, AFailureIsShrunkToATraceThatReplays) {
  const Result result = walsim({"fuzz", "primary", "--set", "read_path=v4", "--set",
                                "wal_buffers=3", "--runs", "2000", "--out", "t.json", "--json"});
  ASSERT_EQ(result.code, 1) << result.err;
  const sim::JsonNode report = result.json().at(0);
  EXPECT_EQ(report["property"].text(), "no-stale-fd");
  EXPECT_EQ(report["settings"]["wal_buffers"].dump(), "3");
  EXPECT_EQ(report["settings"]["inserters"].dump(), "1");
  EXPECT_LT(report["steps"].number(1, 400), report["steps_before_shrinking"].number(1, INT32_MAX));
  EXPECT_EQ(walsim({"replay", "t.json"}).code, 1);
  EXPECT_EQ(walsim({"replay", "t.json", "--set", "read_path=v7"}).code, 0);
}

TEST_F(Fuzz, ASeedGivesTheSameRunsOnAnyNumberOfThreads) {
  const auto coverage = [&](const char* seed, const char* threads) {
    const Result result = walsim(
        {"fuzz", "primary", "--runs", "100", "--seed", seed, "--threads", threads, "--json"});
    EXPECT_EQ(result.code, 0);
    return result.json().at(0)["coverage"].dump();
  };
  const std::string first = coverage("5", "1");
  EXPECT_EQ(coverage("5", "3"), first);
  EXPECT_NE(coverage("6", "1"), first);
}

TEST_F(Fuzz, TheReportStartsWithWhatWasNeverReached) {
  const Result result = walsim({"fuzz", "primary", "--set", "checkpoints=0", "--runs", "50"});
  EXPECT_EQ(result.code, 0);
  EXPECT_TRUE(says(result.out, {"nothing found in 50 runs", "never happened:", "segment-removed",
                                "happened:", "page-in-ring=", "called:", "least often"}));
  EXPECT_LE(std::ranges::count(result.out, '\n'), 30);
}

TEST_F(Fuzz, AModelWithoutAGeneratorGetsSchedules) {
  const Result result = walsim({"fuzz", "bench-ring", "--set", "read_path=v4", "--json"});
  EXPECT_EQ(result.code, 1) << result.err;
  EXPECT_EQ(result.json().at(0)["generated"].dump(), "[]");
}

TEST_F(Fuzz, ALivelockIsFoundAndReplays) {
  const Result result = walsim({"fuzz", "condition-variable", "--bug", "cv-broadcast-livelock",
                                "--runs", "500", "--out", "t.json"});
  EXPECT_EQ(result.code, 1) << result.err;
  EXPECT_TRUE(says(result.out, {"broadcast-terminates is violated", "for ever"}));
  EXPECT_EQ(walsim({"replay", "t.json"}).code, 1);
  EXPECT_EQ(walsim({"fuzz", "condition-variable", "--runs", "200"}).code, 0);
}

TEST_F(Fuzz, AStalledClientIsNoLateWakeup) {
  EXPECT_EQ(walsim({"fuzz", "async-commit", "--runs", "300"}).code, 0);
}

TEST_F(Fuzz, CrashesAndMemoryModelsAreReached) {
  for (const auto& [scenario, bug] : {std::pair{"segment-rename", "segment-rename-not-durable"},
                                      std::pair{"latch", "latch-missing-barrier"}}) {
    EXPECT_EQ(walsim({"fuzz", scenario, "--bug", bug}).code, 1) << bug;
  }
}

TEST_F(Fuzz, ABugOfAnotherModelGetsAWarning) {
  const Result result =
      walsim({"fuzz", "primary", "--bug", "cv-broadcast-livelock", "--runs", "1"});
  EXPECT_TRUE(says(result.err, {"its own scenario is condition-variable"}));
}

TEST_F(Fuzz, LimitsAreReported) {
  const Result late = walsim({"fuzz", "primary", "--runs", "1e9", "--max-time", "100ms"});
  EXPECT_EQ(late.code, 3);
  EXPECT_TRUE(says(late.out, {"incomplete", "time budget"}));
  EXPECT_TRUE(says(walsim({"fuzz", "stale-fd", "--runs", "5", "--max-steps", "10"}).out,
                   {"5 runs met the step limit"}));
}

TEST_F(Fuzz, BadArgumentsAreRefused) {
  expect_refusal({"fuzz", "primary", "--runs", "0"}, "--runs");
  expect_refusal({"fuzz", "primary", "--seed", "-1"}, "--seed");
  expect_refusal({"fuzz", "primary", "--shard", "2"}, "I/N");
  expect_refusal({"fuzz", "primary", "--shard", "0/4"}, "1 to 4");
  expect_refusal({"fuzz", "primary", "--shard", "4/4", "--runs", "3"}, "gets no run");
}

}  // namespace
}  // namespace walsim::test
