// What --bug switches on, and how bug files are found.
#include <filesystem>

#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

class BugSwitch : public ProgramTest {
 protected:
  // The run that `check` would make, without the search.
  [[nodiscard]] sim::JsonNode setup_of(Words words) const {
    words.insert(words.begin(), "check");
    words.insert(words.end(), {"--max-time", "1us", "--threads", "1", "--json"});
    return walsim(words).json().at(0);
  }
};

TEST_F(BugSwitch, TheBugsSettingsComeWithIt) {
  const std::string bug = "insertingat-moves-backwards";
  const Result found = walsim({"check", "insert-race", "--bug", bug, "--out", "t.json", "--json"});
  EXPECT_EQ(found.code, 1);
  EXPECT_EQ(found.json().at(0)["property"].text(), "no-deadlock");

  const Result fixed = walsim({"replay", "t.json", "--set", "inserting_at=position", "--set",
                               "insert_result_shortcut=on", "--out", "fixed.json"});
  EXPECT_EQ(fixed.code, 0);
  const sim::JsonNode again = walsim({"replay", "fixed.json", "--bug", bug, "--json"}).json().at(0);
  EXPECT_EQ(again["settings"]["insert_result_shortcut"].dump(), "false");
}

TEST_F(BugSwitch, SetHasTheLastWord) {
  const sim::JsonNode run = setup_of({"insert-race", "--set", "insert_result_shortcut=on", "--bug",
                                      "insertingat-moves-backwards"});
  EXPECT_EQ(run["settings"]["insert_result_shortcut"].dump(), "true");
  EXPECT_EQ(run["settings"]["inserting_at"].text(), "page-start");
}

TEST_F(BugSwitch, ItsPropertyIsCheckedInAnyScenario) {
  write("mine.toml",
        "model = 'counter'\nproperties = ['no-panic']\n[settings]\nproducers = 1\nwaiters = 2\n");
  const Result found = walsim({"check", "mine.toml", "--bug", "cv-broadcast-livelock", "--json"});
  EXPECT_EQ(found.code, 1);
  EXPECT_EQ(found.json().at(0)["property"].text(), "broadcast-terminates");

  const sim::JsonNode only =
      setup_of({"mine.toml", "--bug", "cv-broadcast-livelock", "--property", "no-deadlock"});
  EXPECT_EQ(only["properties"].dump(), R"(["no-deadlock"])");
}

TEST_F(BugSwitch, APropertyThatDoesNotApplyIsNamed) {
  const Result result =
      walsim({"check", "stale-fd", "--bug", "send-before-flush", "--max-time", "1us"});
  EXPECT_EQ(result.code, 3);
  EXPECT_TRUE(says(result.err, {"standby-is-prefix-of-primary, which does not apply to stale-fd"}));
}

TEST_F(BugSwitch, AnotherModelTakesTheSettingsThatItHas) {
  const sim::JsonNode run = setup_of({"sync-rep", "--bug", "segment-open-uses-previous-segno"});
  EXPECT_EQ(run["settings"]["archive_mode"].dump(), "true");
  EXPECT_EQ(run["settings"]["open_by_next_segno"].dump(), "false");
}

TEST_F(BugSwitch, OneBugDoesNotSwitchAnotherOff) {
  const sim::JsonNode run =
      setup_of({"wakeup", "--bug", "walsender-wakeup-gap", "--bug", "cv-cancel-wakeup-storm"});
  EXPECT_EQ(run["settings"]["wakeup"].text(), "cv");
  EXPECT_EQ(run["settings"]["cv_quiet_cancel"].dump(), "false");
  expect_refusal(
      {"check", "early-send", "--bug", "send-before-flush", "--bug", "early-send-unguarded"},
      "send-before-flush needs send_limit=written");
}

TEST_F(BugSwitch, ABugFileMayHaveAnyName) {
  std::filesystem::create_directory(path("sub"));
  const std::string bug = walsim({"list", "bugs", "latch-missing-barrier"}).out;
  for (const std::string extension : {".TOML", ".toml.txt", ""}) {
    write("sub/S" + extension, walsim({"list", "scenarios", "latch"}).out);
    write("sub/X" + extension, replaced(bug, "\"latch\"", "\"S" + extension + "\""));
    const Result result = walsim({"bugs", "sub/X" + extension});
    EXPECT_EQ(result.code, 0) << result.err;
  }
}

}  // namespace
}  // namespace walsim::test
