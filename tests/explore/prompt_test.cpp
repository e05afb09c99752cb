// `walsim explore`, from a pipe.
#include <fstream>

#include "sim/base/text.hpp"
#include "tests/explore/fixtures.hpp"

namespace walsim::test {
namespace {

const std::string kPrompt = "(walsim)";

// What each command printed. The first element is the greeting.
Words answers(const Result& result) {
  Words parts;
  std::size_t from = 0;
  for (std::size_t at = 0; (at = result.out.find(kPrompt, from)) != std::string::npos;) {
    parts.push_back(result.out.substr(from, at - from));
    from = result.out.find('\n', at);
  }
  parts.push_back(result.out.substr(from));
  return parts;
}

// Step numbers and state counts move with every change to the model, and the tutorial says so.
std::string without_counts(const std::string& text) {
  Words words;
  for (const std::string_view word : sim::split(text, " \n")) {
    if (word.empty()) continue;
    const bool is_number = word.find_first_not_of("0123456789,.:(") == std::string_view::npos;
    const bool is_value = !words.empty() && (words.back() == "=" || words.back() == "to");
    words.emplace_back(is_number && !is_value && word.size() < 12 ? "N" : word);
  }
  return sim::join(words, " ");
}

struct Tutorial {
  Tutorial() {
    std::ifstream page("docs/guide.md");
    bool in_console = false;
    for (std::string line; std::getline(page, line);) {
      if (line.starts_with("```")) {
        in_console = line == "```console";
      } else if (in_console && line.starts_with("$ walsim explore ")) {
        for (const std::string_view word : sim::split(line, " ")) arguments.emplace_back(word);
        arguments.erase(arguments.begin(), arguments.begin() + 3);
      } else if (in_console && line.starts_with(kPrompt)) {
        commands.push_back(line.substr(kPrompt.size()));
        shown.emplace_back();
      } else if (in_console && sim::trim(line) != "...") {
        shown.back().push_back(without_counts(line));
      }
    }
  }

  Words arguments;
  Words commands;
  std::vector<Words> shown{1};
};

using Prompt = WithTraces;

TEST_F(Prompt, TheTutorialReachesTheStaleDescriptor) {
  const Tutorial tutorial;
  const Result result = explore(tutorial.arguments, tutorial.commands);
  EXPECT_EQ(result.err, "");
  const Words printed = answers(result);
  ASSERT_EQ(printed.size(), tutorial.shown.size());
  for (std::size_t i = 0; i < printed.size(); ++i) {
    EXPECT_TRUE(says(without_counts(printed[i]), tutorial.shown[i]));
  }
  const Result replay = walsim({"replay", "by-hand.trace.json"});
  EXPECT_EQ(replay.code, 1);
  EXPECT_TRUE(says(replay.out, {"no-stale-fd is violated", "unexpected pageaddr"}));
}

TEST_F(Prompt, AWrongCommandGetsASuggestionAndChangesNothing) {
  write("mine.json", "precious");
  const Result result =
      explore({"stale-fd"},
              {"step 5", "info", "stpe", "step insertr", "step wal", "step 0", "step 1 2",
               "until XLogFlsh", "watch xlblock[0]", "find no-stale-df", "goto 9", "doomed",
               "choose 1", "delete 7", "save mine.json", "back 99999999999999999999", "info"});
  EXPECT_EQ(result.code, 2);
  EXPECT_TRUE(says(result.err, {R"(did you mean "step")", R"(did you mean "inserter")",
                                "could be walwriter or walsender", "at least 1", "not expected",
                                R"(did you mean "XLogFlush")", R"(did you mean "xlblocks[0]")",
                                R"(did you mean "no-stale-fd")", "from 0 to 5", "no failure yet",
                                "no choice", "no stop 7", "mine.json exists", "too large"}));
  EXPECT_EQ(answers(result).back(), answers(result).at(2));
  EXPECT_EQ(read("mine.json"), "precious");
}

TEST_F(Prompt, SaysWhyAProcessIsBlocked) {
  const Result result = explore({"stale-fd", "--set", "inserters=2", "--set", "insertion_locks=1"},
                                {"step inserter1", "continue inserter2", "step inserter2"});
  EXPECT_TRUE(says(result.out, {"inserter2 has to wait", "inserter2 blocked",
                                "WALInsertLocks[0] is held since inserter1's step 1"}));
  EXPECT_TRUE(says(result.err, {"inserter2 is blocked at"}));
}

TEST_F(Prompt, GoingBackAndOnAgainGivesTheSameRun) {
  const Result result =
      explore({"stale-fd"}, {"step walsender 2", "step inserter 30", "save a.json", "back 31",
                             "step 31", "save b.json", "goto 0", "undo", "save c.json", "back", "",
                             "step 2", "save d.json"});
  EXPECT_EQ(result.code, 0) << result.err;
  for (const char* file : {"b.json", "c.json", "d.json"}) EXPECT_EQ(read(file), read("a.json"));
  EXPECT_EQ(walsim({"replay", "a.json"}).code, 0);
}

TEST_F(Prompt, StopsAtBreakpointsAndStepsOverCalls) {
  const Words said = answers(
      explore({"stale-fd"},
              {"break inserter XLogWrite", "watch logFlushResult", "continue", "where inserter",
               "continue", "delete", "finish", "until inserter XLogInsertRecord", "finish inserter",
               "until inserter CopyXLogRecordToWAL", "next", "", "print xlblocks"}));
  EXPECT_TRUE(says(said.at(3), {"Stop 1: inserter has entered XLogWrite"}));
  EXPECT_TRUE(says(said.at(4), {"#0 XLogWrite #1 XLogFlush"}));
  EXPECT_TRUE(
      says(said.at(5), {"Stop 2: inserter has changed logFlushResult from 0/40A0 to 0/60A0"}));
  EXPECT_TRUE(says(said.at(7), {"inserter has left XLogFlush"}));
  EXPECT_TRUE(
      says(said.at(11), {"gives ring slot 1", "* inserter ready store pages[1] in CopyXLog"}));
  EXPECT_TRUE(says(said.at(13), {"xlblocks[0] 0/A000 xlblocks[1] 0/C000"}));
}

TEST_F(Prompt, FollowsATraceOfAnyKindToItsFailure) {
  for (const std::string& trace : {lost_wakeup(), torn_page(), livelock()}) {
    const Result result = explore({trace}, {"continue", "state", "save again.json --force"});
    EXPECT_EQ(result.code, 1) << trace << result.err;
    EXPECT_EQ(read("again.json"), read(trace));
  }
}

TEST_F(Prompt, SearchesStartFromWhereTheRunIs) {
  const std::string trace = stale_descriptor();
  const std::string doomed = answers(explore({trace}, {"doomed"})).at(1);
  EXPECT_TRUE(
      says(doomed, {"unavoidable after step", "evicts page 0/A000", "way out", "walsender"}));

  const Words v4 = answers(explore({trace}, {"goto 170", "find no-stale-fd", "c"}));
  EXPECT_TRUE(says(v4.at(2), {"no-stale-fd is violated", "This is now the trace"}));
  EXPECT_TRUE(says(v4.at(3), {"no-stale-fd is violated"}));
  const Result v7 = explore({trace, "--set", "read_path=v7"}, {"goto 170", "find no-stale-fd"});
  EXPECT_TRUE(says(v7.out, {"From here on: holds in all", "read_path=v7"}));
}

TEST_F(Prompt, FindLooksPastAnEarlierViolation) {
  const Result result = explore({stale_descriptor()}, {"c", "find no-unexpected-pageaddr", "c"});
  EXPECT_TRUE(says(answers(result).at(2), {"only no-unexpected-pageaddr is checked"}));
  EXPECT_TRUE(says(answers(result).at(3), {"no-unexpected-pageaddr is violated"}));
}

TEST_F(Prompt, ACrashCanBeGivenOtherAnswers) {
  const Words said = answers(
      explore({torn_page()}, {"watch postmaster", "continue", "state", "choose 0", "state"}));
  EXPECT_TRUE(says(said.at(3), {"with older records"}));
  EXPECT_TRUE(says(said.at(4), {"cuts the power", "off the trace"}));
  EXPECT_FALSE(says(said.at(5), {"with older records"}));
}

TEST_F(Prompt, RefusesWhatItCannotExplore) {
  expect_refusal({"explore", "stale-df"}, R"(did you mean "stale-fd")");
  expect_refusal({"explore", "absent.trace.json"}, "absent.trace.json");
  expect_refusal({"explore", "stale-fd", "--set", "read_path=v4,v7"}, "one value");
  expect_refusal({"explore", "-"}, "standard input");
}

TEST_F(Prompt, FindLeadsToAnEventOrAnErrorAndTheRunGoesOn) {
  const Result result =
      explore({"recycle"}, {"find segment-removed", "continue", "find has already been removed",
                            "find segment-remuved"});
  EXPECT_TRUE(says(result.out, {"segment-removed is reached", "This is now the trace", "the error",
                                "is reached", "raises ERROR:"}));
  EXPECT_TRUE(says(result.out + result.err, {"unknown property or event", "segment-removed"}));
}

}  // namespace
}  // namespace walsim::test
