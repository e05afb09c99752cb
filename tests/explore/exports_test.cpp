// ITF and Perfetto against their formats' rules, and DOT against Graphviz.
#include <map>
#include <set>
#include <utility>

#include "tests/explore/fixtures.hpp"

namespace walsim::test {
namespace {

using sim::JsonNode;

std::int64_t whole(const JsonNode& node) { return node.number(0, INT64_MAX); }

// The type of an ITF value, as Apalache spells it. "?" is for anything that the export should not
// hold, such as a bare number.
std::string itf_type(const JsonNode& value) {
  if (value.is_flag()) return "Bool";
  if (value.dump().starts_with('"')) return "Str";
  if (!value.is_object() || value.members().size() != 1) return "?";
  if (value.has("#bigint")) {
    const std::string digits = value["#bigint"].text();
    return std::to_string(std::stoll(digits)) == digits ? "Int" : "?";
  }
  std::set<std::string> keys;
  std::set<std::string> types;
  for (const JsonNode& entry : value["#map"].elements()) {
    const std::vector<JsonNode> pair = entry.elements();
    if (pair.size() != 2 || !keys.insert(pair[0].text()).second) return "?";
    const std::string type = itf_type(pair[1]);
    types.insert(type.find(' ') == std::string::npos ? type : "(" + type + ")");
  }
  return types.empty() ? "empty map" : types.size() == 1 ? "Str -> " + *types.begin() : "?";
}

void expect_itf_rules(const JsonNode& itf) {
  itf.allow_only({"#meta", "vars", "states", "loop"});
  const std::vector<JsonNode> vars = itf["vars"].elements();
  std::int64_t index = 0;
  for (const JsonNode& state : itf["states"].elements()) {
    ASSERT_EQ(whole(state["#meta"]["index"]), index++);
    for (const char* key : {"process", "stack", "notes"}) {
      EXPECT_TRUE(index == 1 || state["#meta"][key].dump().starts_with('"')) << key;
    }
    ASSERT_EQ(state.members().size(), vars.size() + 1);
    for (const JsonNode& var : vars) {
      const std::string declared = itf["#meta"]["varTypes"][var.text()].text();
      const std::string type = itf_type(state[var.text()]);
      ASSERT_TRUE(type == declared || (type == "empty map" && declared.starts_with("Str -> ")))
          << state.place() << " " << var.text() << " is " << type;
    }
  }
}

// Slices nest, arrows have both ends within a slice, and every thread has a name.
class PerfettoRules {
 public:
  void check(const JsonNode& event) {
    const std::string phase = event["ph"].text();
    const std::int64_t tid = event["tid"].number(1, INT32_MAX);
    const std::int64_t ts = whole(event["ts"]);
    EXPECT_GE(ts, std::exchange(latest_, ts));
    EXPECT_EQ(whole(event["pid"]), 1);
    ++counts[phase];
    if (event["name"].text() == "thread_name") open_[tid];
    if (phase == "M") return;
    std::vector<std::int64_t>& ends = open_.at(tid);
    while (!ends.empty() && ends.back() <= ts) ends.pop_back();
    if (phase == "X") {
      const std::int64_t end = ts + event["dur"].number(1, INT32_MAX);
      EXPECT_LE(end, ends.empty() ? end : ends.back()) << event.dump();
      ends.push_back(end);
    } else if (phase == "s" || phase == "f") {
      EXPECT_FALSE(ends.empty()) << event.dump();
      check_arrow(event);
    } else if (phase == "C") {
      EXPECT_TRUE(event["args"].members().at(0).second.is_whole_number());
    } else {
      EXPECT_EQ(phase, "i");
      EXPECT_TRUE(event["s"].text() == "t" || event["s"].text() == "g");
    }
  }

  std::map<std::string, std::size_t> counts;
  std::set<std::string> arrows_under_way;

 private:
  void check_arrow(const JsonNode& event) {
    const std::string key = event["id"].dump() + event["cat"].text() + event["name"].text();
    if (event["ph"].text() == "s") {
      EXPECT_TRUE(arrows_under_way.insert(key).second);
    } else {
      EXPECT_EQ(arrows_under_way.erase(key), 1U);
      EXPECT_EQ(event["bp"].text(), "e");
    }
  }

  std::map<std::int64_t, std::vector<std::int64_t>> open_;  // by thread: where slices end
  std::int64_t latest_ = 0;
};

using Exports = WithTraces;

TEST_F(Exports, ItfHasAFullTypedStateForEveryStep) {
  const std::string trace = stale_descriptor();
  const JsonNode itf = json_in(exported(trace, "itf"));
  expect_itf_rules(itf);
  const std::vector<JsonNode> states = itf["states"].elements();
  EXPECT_EQ(states.size(), json_in(trace)["steps"].elements().size() + 1);
  EXPECT_EQ(states.front()["xlblocks[0]"].text(), "0/6000");
  EXPECT_EQ(states.back()["xlblocks[0]"].text(), "0/E000");
  EXPECT_EQ(itf["#meta"]["varTypes"]["lastRemovedSegNo"].text(), "Int");
  EXPECT_EQ(itf["#meta"]["varTypes"]["WALWriteLock"].text(), "Bool");
  EXPECT_TRUE(says(states.back()["walsim::variables"].dump(), {"walsender", R"("ws_segno","2")"}));
  EXPECT_FALSE(itf.has("loop"));
}

TEST_F(Exports, AnItfLoopEndsInTheStateThatBeginsIt) {
  const JsonNode itf = json_in(exported(livelock(), "itf"));
  expect_itf_rules(itf);
  const std::vector<JsonNode> states = itf["states"].elements();
  const auto start = static_cast<std::size_t>(whole(itf["loop"]));
  ASSERT_LT(start + 1, states.size());
  for (const auto& [name, value] : states[start].members()) {
    if (name == "#meta" || name.find("::") != std::string::npos) continue;
    EXPECT_EQ(value.dump(), states.back()[name].dump()) << name;
  }
}

TEST_F(Exports, PerfettoFollowsItsRules) {
  for (const std::string& trace : {with_markup(), lost_wakeup(), torn_page(), promotion()}) {
    SCOPED_TRACE(trace);
    PerfettoRules rules;
    const std::string file = exported(trace, "perfetto");
    for (const JsonNode& event : json_in(file)["traceEvents"].elements()) rules.check(event);
    EXPECT_TRUE(rules.arrows_under_way.empty());
    EXPECT_EQ(occurrences(read(file), R"("cat": "step")"),
              json_in(trace)["steps"].elements().size());
    for (const char* phase : {"M", "X", "i", "s", "C"}) EXPECT_GT(rules.counts[phase], 0U) << phase;
  }
}

TEST_F(Exports, GoWhereTheyAreToldAndReplaceNothing) {
  const std::string trace = stale_descriptor();
  const Result result = walsim({"replay", trace, "--format", "html", "--out", "mine.html"});
  EXPECT_EQ(result.code, 1);
  EXPECT_TRUE(says(result.out, {"no-stale-fd is violated", "mine.html"}));
  EXPECT_TRUE(read("mine.html").starts_with("<!DOCTYPE html>"));
  expect_refusal({"replay", trace, "--format", "dot", "--out", "mine.html"}, "mine.html exists");
  expect_refusal({"replay", trace, "--format", "htm"}, "html");
  expect_refusal({"check", "two-phase-commit", "--graph", "mine.html"}, "mine.html exists");
  EXPECT_TRUE(read("mine.html").starts_with("<!DOCTYPE html>"));
}

TEST_F(Exports, ATraceThatNoLongerReplaysIsStillShown) {
  const Result result = walsim({"replay", with_markup(), "--format", "html", "--out", "old.html"});
  EXPECT_EQ(result.code, 4);
  EXPECT_TRUE(says(read("old.html"), {"not run again"}));
}

TEST_F(Exports, AServersTraceIsShownWhereThereIsNoServer) {
  const std::string trace = WALSIM_TRACES "/real/crash-restart-hangs.trace.json";
  const Result result =
      finish(start({"/usr/bin/env", "PATH=/nonexistent", program_path(), "replay", trace}));
  EXPECT_EQ(result.code, 4);
  EXPECT_TRUE(says(result.out, {"no-deadlock is violated", "as it was saved", "kills inserter1"}));
}

TEST_F(Exports, AGraphThatIsTooLargeIsNotWritten) {
  const Result result = walsim(
      {"check", "two-phase-commit", "--set", "managers=7", "--threads", "1", "--graph", "g.dot"});
  EXPECT_EQ(result.code, 3);
  EXPECT_TRUE(says(result.err, {"more than 100000 states"}));
  EXPECT_EQ(files(), Words{});
}

class InGraphviz : public WithTraces {
 protected:
  void SetUp() override { require("dot"); }

  [[nodiscard]] std::string laid_out(const std::string& file, const std::string& format) const {
    const Result result = finish(start({required_path_, "-T" + format, file}));
    EXPECT_EQ(result.code, 0) << file;
    EXPECT_EQ(result.err, "") << file;
    return result.out;
  }
};

TEST_F(InGraphviz, ACausalOrderIsAccepted) {
  EXPECT_TRUE(says(laid_out(exported(lost_wakeup(), "dot"), "svg"), {"nobody is waiting"}));
  EXPECT_TRUE(says(laid_out(exported(livelock(), "dot"), "svg"), {"for ever"}));

  // The reader's miss comes after the eviction, by way of xlblocks.
  const std::string trace = stale_descriptor();
  const std::string plain = laid_out(exported(trace, "dot"), "plain");
  const std::size_t steps = json_in(trace)["steps"].elements().size();
  const std::size_t head = plain.find(" s" + std::to_string(steps - 1) + " ", plain.find("\nedge"));
  EXPECT_TRUE(says(plain.substr(head), {"xlblocks[1]", "blue"}));
}

TEST_F(InGraphviz, MarkupStaysText) {
  const std::string file = exported(with_markup(), "dot");
  const std::string svg = laid_out(file, "svg");
  EXPECT_TRUE(says(svg, {"walsender&lt;/script&gt;&lt;img src=x", "&amp;amp;", "\\N {{script}}"}));
  EXPECT_EQ(occurrences(svg, "<img"), 0U);
  EXPECT_EQ(occurrences(laid_out(file, "plain"), "\nnode "),
            occurrences(laid_out(exported(stale_descriptor(), "dot"), "plain"), "\nnode "));
}

TEST_F(InGraphviz, AStateGraphHasTheStatesThatCheckCounts) {
  const Result result = walsim({"check", "two-phase-commit", "--set", "managers=2", "--reduce",
                                "none", "--graph", "g.dot", "--json"});
  EXPECT_EQ(result.code, 0);
  EXPECT_EQ(result.json().at(0)["graph"].text(), "g.dot");
  EXPECT_EQ(occurrences(laid_out("g.dot", "plain"), "\nnode "), whole(result.json()[0]["states"]));

  EXPECT_EQ(walsim({"check", "litmus", "--set", "memory_model=tso", "--graph", "bad.dot"}).code, 1);
  EXPECT_TRUE(says(laid_out("bad.dot", "plain"), {"no-relaxed-outcome is violated", "red"}));
}

}  // namespace
}  // namespace walsim::test
