// The main job: the patches' verdicts, the known bugs, and how their failures read.
#include <algorithm>

#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

using Verdicts = ProgramTest;

constexpr const char* kPageaddrError =
    "unexpected pageaddr 0/4000 in WAL segment 000000010000000000000002, LSN 0/8000, offset 0";

TEST_F(Verdicts, OnlyV4LeavesAStaleDescriptor) {
  const Result result =
      walsim({"check", "stale-fd", "--set", "read_path=head,v4,v6,v6-always,v7", "--json"});
  EXPECT_EQ(result.code, 1);
  Words verdicts;
  for (const sim::JsonNode& run : result.json()) {
    verdicts.push_back(run["settings"]["read_path"].text() + " " + run["verdict"].text());
  }
  ASSERT_EQ(verdicts,
            (Words{"head holds", "v4 violated", "v6 holds", "v6-always holds", "v7 holds"}));
  const sim::JsonNode v4 = result.json()[1];
  EXPECT_EQ(v4["property"].text(), "no-stale-fd");
  EXPECT_TRUE(says(v4["message"].text(), {kPageaddrError}));
  EXPECT_TRUE(v4["shortest"].flag());
  EXPECT_EQ(files(), Words{v4["trace"].text()});
  EXPECT_FALSE(result.json()[0].has("trace"));
}

TEST_F(Verdicts, V4RaisesPostgresOwnError) {
  const Result result = walsim({"check", "stale-fd", "--set", "read_path=v4", "--property",
                                "no-unexpected-pageaddr", "--max-preemptions", "3"});
  EXPECT_EQ(result.code, 1);
  EXPECT_NE(result.out.find(kPageaddrError), std::string::npos) << result.out;
  EXPECT_TRUE(says(result.out, {"opens", "sets ws_segno to 2", "evicts page 0/8000"}));
}

TEST_F(Verdicts, V4SparesAPhysicalWalsenderButNotALocalReader) {
  const Result physical =
      walsim({"check", "stale-fd", "--set", "read_path=v4", "--set", "sender=physical"});
  EXPECT_EQ(physical.code, 4);
  EXPECT_TRUE(says(physical.out, {"vacuous", "the read path v4 never ran"}));
  EXPECT_TRUE(says(walsim({"check", "stale-fd", "--set", "sender=physical"}).out,
                   {"holds in all", "no-stale-fd", "1 walsender", "segment_pages=2"}));

  const Result local = walsim({"check", "stale-fd", "--set", "read_path=v4", "--set",
                               "walsenders=0", "--set", "readers=1"});
  EXPECT_EQ(local.code, 1);
  EXPECT_TRUE(says(local.out, {"no-stale-fd is violated", "reader reads"}));
}

TEST_F(Verdicts, TheStaleDescriptorIsExplainedOnOneScreen) {
  const Result result = walsim({"bugs", "buffer-read-leaves-stale-fd"});
  EXPECT_EQ(result.code, 0);
  EXPECT_TRUE(says(result.out,
                   {"no-stale-fd is violated", kPageaddrError, "opens 000000010000000000000001",
                    "takes page 0/8000 from the ring", "sets ws_segno to 2, while ws_file stays",
                    "evicts page 0/8000", "does not find page 0/8000", "reads 0/8000",
                    "walsim replay buffer-read-leaves-stale-fd.trace.json", "holds in all"}));
  EXPECT_LE(std::count(result.out.begin(), result.out.end(), '\n'), 40) << result.out;
}

TEST_F(Verdicts, TheWipedRingPageIsFoundAndExplained) {
  const Result result = walsim({"bugs", "ring-page-reinit-looks-valid"});
  EXPECT_EQ(result.code, 0);
  EXPECT_TRUE(says(result.out, {"read-returns-written-bytes is violated", "wipes page",
                                "copies the slot", "xlblocks still names it", "holds in all"}));
}

TEST_F(Verdicts, TheRecycledSegmentIsFoundWithBothWrongFixes) {
  // CI also runs it without a limit.
  const Result result =
      walsim({"bugs", "read-from-recycled-segment", "--max-preemptions", "3", "--json"});
  EXPECT_EQ(result.code, 0);
  const sim::JsonNode bug = result.json().at(0);
  EXPECT_EQ(bug["id"].text(), "read-from-recycled-segment");
  EXPECT_EQ(bug["fixed"]["verdict"].text(), "holds");
  std::vector<sim::JsonNode> failures = bug["wrong_fixes"].elements();
  ASSERT_EQ(failures.size(), 2U);
  failures.push_back(bug["faulty"]);
  for (const sim::JsonNode& failure : failures) {
    EXPECT_EQ(failure["property"].text(), "read-returns-written-bytes");
    EXPECT_TRUE(says(walsim({"replay", failure["trace"].text()}).out,
                     {"opens 000000010000000000000001", "recycles 000000010000000000000001",
                      "writes", "through its descriptor", "sends"}));
  }
}

TEST_F(Verdicts, ABugThatIsMissedIsAMismatch) {
  const std::string bug = R"(summary = "s"
scenario = "bench-ring"
property = "no-unexpected-pageaddr"
[settings]
walsenders = 1
[faulty]
read_path = "v4"
[fixed]
read_path = "v7"
)";
  write("real.toml", bug);
  write("missed.toml", replaced(bug, "v4", "v7"));
  write("unfixed.toml", replaced(bug, "v7", "v4"));
  write("fixed-after-all.toml", bug + "[[wrong_fix]]\nname = 'n'\nsettings = {read_path = 'v7'}\n");
  EXPECT_EQ(walsim({"bugs", "real.toml"}).code, 0);
  for (const char* file : {"missed.toml", "unfixed.toml", "fixed-after-all.toml"}) {
    const Result result = walsim({"bugs", file, "real.toml"});
    EXPECT_EQ(result.code, 4) << file;
    EXPECT_TRUE(says(result.out, {"This should have", "NOT as expected", "real violated holds"}));
  }
}

TEST_F(Verdicts, APassThatProvesNothingIsVacuous) {
  const Result result = walsim(
      {"check", "stale-fd", "--set", "workload=commit:100", "--property", "no-stale-fd", "--json"});
  EXPECT_EQ(result.code, 4);
  EXPECT_EQ(result.json().at(0)["verdict"].text(), "vacuous");
  EXPECT_TRUE(says(result.json().at(0)["reason"].text(), {"segment-crossed"}));
}

TEST_F(Verdicts, SweepsCombineAndTheHighestCodeWins) {
  const Result result =
      walsim({"check", "bench-ring", "--set", "walsenders=0,1", "--set", "read_path=v4,v7"});
  EXPECT_EQ(result.code, 1);
  EXPECT_TRUE(says(result.out, {"walsenders read_path verdict", "0 v4 holds", "0 v7 holds",
                                "1 v4 violated", "1 v7 holds"}));
}

TEST_F(Verdicts, ALimitOnPreemptionsIsAmongTheBounds) {
  EXPECT_TRUE(says(walsim({"check", "ring-race", "--max-preemptions", "2"}).out,
                   {"bounds:", "at most 2 preemptions"}));
}

}  // namespace
}  // namespace walsim::test
