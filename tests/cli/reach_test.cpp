// The way to an event or an error, and the summaries of failures.
#include <filesystem>
#include <map>
#include <set>

#include "cli/input/text_file.hpp"
#include "cli/output/trace_text.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/replay.hpp"
#include "sim/trace/summary.hpp"
#include "tests/cli/program.hpp"

namespace walsim::test {
namespace {

const std::string kPasted =
    "2026-03-01 10:00:00 UTC [77] ERROR:  requested WAL segment 0000000300000A1B000000FF has "
    "already been removed";

using Reaching = ProgramTest;

TEST_F(Reaching, AnEventGetsItsShortestRun) {
  const Result result = walsim({"check", "crash", "--reach", "sector-lost", "--json"});
  ASSERT_EQ(result.code, 0) << result.err;
  const sim::JsonNode report = result.json().at(0);
  EXPECT_EQ(report["verdict"].text(), "reached");
  EXPECT_EQ(report["shortest"].dump(), "true");
  EXPECT_FALSE(report.has("property"));
  EXPECT_EQ(
      walsim({"check", "crash", "--reach=sector-lost", "--search=bfs", "--reduce=none", "--json"})
          .json()
          .at(0)["steps"]
          .dump(),
      report["steps"].dump());

  const Result again = walsim({"replay", report["trace"].text()});
  EXPECT_EQ(again.code, 0);
  EXPECT_TRUE(says(again.out, {"sector-lost is reached", "cuts the power", "leaves older bytes"}));
  EXPECT_EQ(walsim({"replay", report["trace"].text(), "--set=crashes=0"}).code, 4);
}

TEST_F(Reaching, WhatCannotHappenIsNoPass) {
  const Result result = walsim({"check", "insert-race", "--reach", "sector-lost"});
  EXPECT_EQ(result.code, 4);
  EXPECT_TRUE(says(result.out, {"sector-lost is never reached", "settings:"}));
  EXPECT_EQ(files(), Words{});
  expect_refusal({"check", "crash", "--reach", "sector-lots"}, "sector-lost");
}

TEST_F(Reaching, AnErrorGoesByItsWordsAsALogHasThem) {
  const Result result = walsim({"check", "recycle", "--reach", kPasted});
  EXPECT_EQ(result.code, 0) << result.err;
  EXPECT_TRUE(says(result.out, {"is reached", "raises ERROR:", "has already been removed"}));

  EXPECT_TRUE(
      says(walsim({"list", kPasted}).out,
           {"bug standby-restreams-removed-segment", "finding restore-unlinks-before-rename",
            "scenario recycle", "$ walsim check recycle --reach"}));
  const std::string bugs = walsim({"list", "bugs", "unexpected pageaddr"}).out;
  EXPECT_TRUE(says(bugs, {"bug buffer-read-leaves-stale-fd"}));
  EXPECT_FALSE(says(bugs, {"scenario "}));
  expect_refusal({"list", "division by zero"}, "no bug or scenario is known");
}

TEST_F(Reaching, ATraceOfAnotherProgramIsShownAsSaved) {
  ASSERT_EQ(walsim({"check", "crash", "--bug=segment-rename-not-durable", "--out=t.json"}).code, 1);
  write("t.json",
        replaced(read("t.json"), "\"commit_delay\"", "\"my_patch\": true, \"commit_delay\""));
  const Result result = walsim({"replay", "t.json"});
  EXPECT_EQ(result.code, 4);
  EXPECT_TRUE(says(result.out, {"is violated", "as it was saved", "my_patch", "cuts the power"}));
  const sim::JsonNode page = walsim({"replay", "t.json", "--format=html", "--json"}).json().at(0);
  EXPECT_TRUE(says(read(page["export"].text()), {"cuts the power"}));
}

// By what a step does, and not by what the model says of it.
bool injects_fault(const sim::TraceStep& step) {
  const auto is_bad_luck = [](const sim::Choice& choice) {
    return choice.answer != 0 &&
           (choice.question.starts_with("does the") || choice.question.ends_with("gone"));
  };
  return step.operation == "crash" || step.operation == "drop" ||
         std::ranges::any_of(step.choices, is_bad_luck);
}

// A shortest run has no step to spare, but a bystander may have to come to rest.
std::set<std::string> needed_processes(const sim::Trace& trace) {
  std::set<std::string> needed = {trace.failure->process};
  std::map<std::string, std::string> writers;
  for (const sim::TraceStep& step : trace.steps) {
    if (trace.failure->moment == sim::Moment::step) needed.insert(step.process);
    for (const sim::Effect& effect : step.effects) {
      if (effect.by_monitor) continue;
      const std::string& writer = writers[effect.name];
      if (effect.kind == sim::Effect::Kind::read && !writer.empty() && writer != step.process)
        needed.insert(writer);
      if (effect.kind == sim::Effect::Kind::write && effect.value != effect.was)
        writers[effect.name] = step.process;
    }
  }
  return needed;
}

TEST(Summaries, HaveEveryFaultAndEveryProcessThatTheFailureNeeds) {
  std::size_t faults = 0;
  for (const auto& file : cli::files_in("traces", {".json"})) {
    const sim::Trace saved = cli::read_trace_file(file);
    const sim::Trace trace = sim::replay_exactly(sim::experiment_of(saved).builder(), saved).trace;
    std::set<std::size_t> steps;
    std::set<std::string> processes;
    for (const sim::Highlight& event : sim::summarize(trace, cli::kEventsInSummary)) {
      steps.insert(event.step);
      processes.insert(trace.steps[event.step].process);
    }
    for (std::size_t i = 0; i < trace.steps.size(); ++i) {
      if (!injects_fault(trace.steps[i])) continue;
      ++faults;
      EXPECT_TRUE(steps.contains(i)) << file << ", step " << i + 1;
    }
    for (const std::string& process : needed_processes(trace))
      EXPECT_TRUE(processes.contains(process)) << file << ", " << process;
  }
  EXPECT_GE(faults, 30U);
}

}  // namespace
}  // namespace walsim::test
