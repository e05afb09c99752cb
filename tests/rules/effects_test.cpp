// A pass says which of the user's choices had no effect, and is vacuous if a patch never ran.
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

class Effects : public ProgramTest {
 protected:
  // The report, which must have this verdict and name just these as unused.
  sim::JsonNode expect(Words words, const std::string& verdict, const Words& unused) const {
    SCOPED_TRACE(testing::PrintToString(words));
    words.emplace_back("--json");
    const Result result = walsim(words);
    sim::JsonNode report = result.json().at(0);
    EXPECT_EQ(report["verdict"].text(), verdict);
    EXPECT_EQ(result.code == 4, verdict == "vacuous");
    EXPECT_EQ(report.list("unused", [](const sim::JsonNode& name) { return name.text(); }), unused);
    return report;
  }
};

TEST_F(Effects, AWrapperHidesNoBugBeneathIt) {
  const auto report =
      expect({"check", "ring-init", "--set", "ring_init=lock-free-v1", "--set", "my_advance=on"},
             "violated", {});
  EXPECT_EQ(report["property"].text(), "no-deadlock");
}

TEST_F(Effects, AReadPathThatNeverRunsIsVacuous) {
  for (const std::string path : {"v4", "v7", "my-path"}) {
    const auto report =
        expect({"check", "ring-race", "--set", "read_path=" + path}, "vacuous", {"read_path"});
    EXPECT_TRUE(says(report["reason"].text(), {path, "never ran", "reach it:", "stale-fd"}));
  }
  expect({"fuzz", "ring-race", "--set", "read_path=v4", "--set", "readers=0", "--runs", "20"},
         "vacuous", {"read_path"});
}

TEST_F(Effects, APatchThatRunsAndChangesNothingHolds) {
  expect({"check", "stale-fd", "--set", "read_path=my-path", "--set", "my_read=on"}, "holds", {});
  expect({"fuzz", "stale-fd", "--set", "my_read=on", "--runs", "20"}, "nothing-found", {});
}

TEST_F(Effects, AReplacementThatNeverRunsIsVacuous) {
  const auto report =
      expect({"check", "ring-init", "--set", "my_read=on", "--set", "my_advance=on"}, "vacuous",
             {"my_read", "WALRead"});
  EXPECT_TRUE(says(report["reason"].text(), {"replacement of WALRead never ran", "reach it:"}));

  const Result always =
      finish(start({"/usr/bin/env", "ALWAYS=1", program_path(), "check", "ring-init"}));
  EXPECT_EQ(always.code, 4);
  EXPECT_TRUE(says(always.out, {"vacuous", "my-wrappers", "replacement of WALRead never ran"}));
}

TEST_F(Effects, ThePartOfAPatchThatNeverRunsIsABound) {
  const auto report = expect({"check", "ring-init", "--set", "my_both=on"}, "holds", {"WALRead"});
  EXPECT_TRUE(says(report["bounds"].dump(), {"the replacement of WALRead never ran"}));
}

TEST_F(Effects, ABugThatNeverComesIntoPlayIsVacuous) {
  const std::string bug = "contrecord-overwritten-after-crash";
  const auto report = expect({"check", "ring-init", "--bug", bug}, "vacuous", {bug});
  EXPECT_TRUE(says(report["reason"].text(), {bug, "reach it: crash"}));
  expect({"check", "ring-init", "--set", "overwrite_contrecord=off"}, "vacuous",
         {"overwrite_contrecord"});
  expect({"check", "latch", "--set", "memory_model=weak", "--set",
          "without_barrier=WALReadFromBuffers: after the copy"},
         "vacuous", {"without_barrier"});
}

TEST_F(Effects, ASettingWithoutEffectIsNamed) {
  expect({"check", "stale-fd", "--set", "sector_size=512", "--set", "wal_buffers=3"}, "holds",
         {"sector_size"});
  expect({"check", "torn-page", "--set", "sector_size=8kB"}, "holds", {});
  EXPECT_TRUE(says(walsim({"check", "ring-init", "--set", "sector_size=512"}).out,
                   {"holds", "no effect: sector_size"}));
  for (const char* threads : {"1", "2"}) {
    expect({"fuzz", "stale-fd", "--set", "sector_size=512", "--set", "crashes=0", "--set",
            "wal_buffers=3", "--runs", "40", "--threads", threads},
           "nothing-found", {"sector_size"});
  }
}

TEST_F(Effects, APassSaysWhenAPropertyHadNothingToJudge) {
  const auto report =
      expect({"check", "stale-fd", "--property", "flushed-survives-crash"}, "holds", {});
  EXPECT_TRUE(says(report["bounds"].dump(), {"nothing to judge where no server crashes"}));
}

TEST_F(Effects, ACampaignHasTheBoundsOfTheSettingsThatItDrew) {
  const auto report = expect({"fuzz", "primary", "--runs", "60"}, "nothing-found", {});
  EXPECT_TRUE(says(report["bounds"].dump(), {"never reconnects"}));
}

TEST_F(Effects, PostgresSettingsThatTheModelLacksAreNamed) {
  const auto server =
      expect({"check", "crash", "--set", "fsync=off", "--set", "wal_compression=lz4"}, "holds",
             {"fsync", "wal_compression"});
  EXPECT_TRUE(says(server["bounds"].dump(), {"fsync"}));
}

TEST_F(Effects, AFileCountsAsTheUsersChoiceWhereItDiffersFromItsSource) {
  const std::string copy = walsim({"list", "scenarios", "ring-race"}).out;
  write("copy.toml", copy);
  expect({"check", "copy.toml"}, "holds", {});
  write("edited.toml", replaced(copy, "\"v7\"", "\"v4\""));
  expect({"check", "edited.toml"}, "vacuous", {"read_path"});
}

}  // namespace
}  // namespace walsim::test
