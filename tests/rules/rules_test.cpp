// Mistakes in a user's model: none may get a pass, and none may end in a signal.
#include <map>

#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

class Rules : public ProgramTest {
 protected:
  [[nodiscard]] Result check(const std::string& name, const Words& more = {}) const {
    Words words{"check", "my", "--set", "my_case=" + name};
    words.insert(words.end(), more.begin(), more.end());
    return walsim(words);
  }

  void expect_message(const std::string& name, const Words& parts, const Words& more = {}) const {
    const Result result = check(name, more);
    EXPECT_EQ(result.code, 4) << name << ": " << result.out << result.err;
    EXPECT_TRUE(says(result.err, parts)) << name;
  }
};

TEST_F(Rules, AHiddenValueIsCaughtAndItsTwinGoesWrong) {
  for (const char* name : {"late-use", "in-map", "in-malloc", "in-aligned-block", "retries",
                           "rare-path", "out-parameter", "plain-helper", "kept-by-condition",
                           "behind-dead-data", "short-fields", "short-class", "tied-twice"}) {
    expect_message(name, {"the model is at fault: p hides a live variable"});
    EXPECT_EQ(check(name, {"--set", "my_mistake=off"}).code, 1) << name;
  }
}

TEST_F(Rules, DepthHidesNothing) {
  expect_message("late-use", {"hides a live variable"}, {"--set", "my_depth=2000"});
  expect_message("retries", {"hides a live variable"}, {"--set", "my_depth=100000"});
}

TEST_F(Rules, StateOutsideCellsIsCaughtEvenIfItChangesOnlyOnce) {
  const std::map<std::string, std::string> places{
      {"global", "a global or static variable"},
      {"in-global", "a global or static variable"},
      {"in-static", "a global or static variable"},
      {"reset-by-builder", "a global or static variable"},
      {"thread-local", "a thread_local variable"},
      {"captured", "a captured variable"}};
  for (const auto& [name, place] : places) {
    expect_message(name, {"setter is not deterministic", place});
    EXPECT_EQ(check(name, {"--set", "my_mistake=off"}).code, 1) << name;
  }
}

TEST_F(Rules, ABrokenRuleGetsAMessage) {
  const std::map<std::string, std::string> messages{
      {"choose-in-condition", "p calls sim::choose() outside a step"},
      {"write-in-condition", "p writes scratch in the condition of a wait"},
      {"catch-all", "goes on after catch (...)"},
      {"private-in-build", "p uses a sim::Private that it did not create"},
      {"private-as-global", "p uses a sim::Private that it did not create"},
      {"step-in-build", "code that is no process takes a step"},
      {"function-in-build", "code that is no process calls a SIM_FUNCTION"},
      {"report-in-build", "code that is no process calls sim::report()"},
      {"spawn-in-process", "p spawns p"},
      {"uncaught", "p throws an exception that nothing catches"},
      {"aborts", "p crashes with SIGABRT"},
      {"big-stack", "p overflows its stack"},
      {"stepless-loop", "p has run for 10 s without a step"}};
  for (const auto& [name, message] : messages) expect_message(name, {message});
}

TEST_F(Rules, AFuzzersThreadsAreWatchedToo) {
  const Result overflow = walsim({"fuzz", "my", "--set", "my_case=big-stack", "--threads", "2"});
  EXPECT_EQ(overflow.code, 4);
  EXPECT_TRUE(says(overflow.err, {"p overflows its stack"}));
}

TEST_F(Rules, ALoopWithoutAStepEndsWithTheBudget) {
  const Result result = check("stepless-loop", {"--max-time", "1"});
  EXPECT_EQ(result.code, 3);
  EXPECT_TRUE(says(result.err, {"incomplete: p has run for", "without a step"}));
}

TEST_F(Rules, UnusualCodeWorks) {
  const std::map<std::string, std::string> doubts{
      {"step-in-destructor", ""},
      {"rethrow", ""},
      {"static-table", ""},
      {"shared-pointer", ""},
      {"derived-member", ""},
      {"choose-first", ""},
      {"step-in-catch", "it takes a step while it handles an exception"},
      {"step-in-throw", "it takes a step in the operand of a throw"},
      {"kept-exception", "it keeps an exception"},
      {"dead-counter", "it has too many exact states, most of them at ["}};
  for (const auto& [name, doubt] : doubts) {
    SCOPED_TRACE(name);
    EXPECT_EQ(check(name).code, 1);
    const Result result = check(name, {"--set", "my_mistake=off", "--json"});
    ASSERT_EQ(result.code, 0) << result.err;
    const sim::JsonNode report = result.json().at(0);
    EXPECT_EQ(report["merges"].text(), doubt.empty() ? "proved" : "sampled");
    if (doubt.empty()) continue;
    EXPECT_TRUE(says(report["bounds"].dump(), {"the merges of p were only sampled", doubt}));
  }
}

TEST_F(Rules, TheVerdictSaysThatMergesWereSampled) {
  EXPECT_TRUE(says(check("step-in-catch", {"--set", "my_mistake=off"}).out,
                   {"holds in all", "but its merges were only sampled", "bounds:", "of p"}));
}

TEST_F(Rules, AChoiceBeforeTheFirstStepIsFuzzedAndReplayed) {
  EXPECT_EQ(walsim({"fuzz", "my", "--set", "my_case=choose-first", "--out", "t.json"}).code, 1);
  EXPECT_EQ(walsim({"replay", "t.json"}).code, 1);
}

}  // namespace
}  // namespace walsim::test
