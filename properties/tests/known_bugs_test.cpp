// The traces in traces/, which scripts/traces makes.
#include <gtest/gtest.h>

#include <filesystem>
#include <set>

#include "cli/input/bug.hpp"
#include "cli/input/built_in.hpp"
#include "cli/input/text_file.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/replay.hpp"

namespace walsim::properties {
namespace {

struct KnownFailure {
  std::string file;
  std::string property;
  cli::Bug bug;
};

std::vector<KnownFailure> known_failures() {
  std::vector<KnownFailure> all;
  for (const std::string& id : sim::Registry<cli::BugFile>::names()) {
    const cli::Bug bug = cli::load_bug(id);
    all.push_back({id + ".trace.json", bug.property, bug});
    for (const cli::WrongFix& fix : bug.wrong_fixes) {
      all.push_back({id + "-" + fix.name + ".trace.json", fix.property, bug});
    }
  }
  return all;
}

TEST(SavedTraces, AreThoseOfTheKnownBugs) {
  std::set<std::string> expected = {"README.md", "real"};
  for (const KnownFailure& each : known_failures()) {
    expected.insert(each.file);
  }
  std::set<std::string> present;
  for (const auto& entry : std::filesystem::directory_iterator("traces")) {
    present.insert(entry.path().filename());
  }
  EXPECT_EQ(present, expected) << "run scripts/traces";
}

TEST(SavedTraces, FailAsSaved) {
  for (const KnownFailure& each : known_failures()) {
    const sim::Trace saved = cli::read_trace_file("traces/" + each.file);
    const sim::Replay replay = sim::replay_exactly(sim::experiment_of(saved).builder(), saved);
    EXPECT_FALSE(replay.divergence) << each.file << ": " << replay.divergence.value().reason;
    EXPECT_EQ(replay.trace.failure.value_or(sim::Failure{}).violation.property, each.property)
        << each.file;
  }
}

TEST(SavedTraces, PassWithTheFixOnAndOnlyThen) {
  for (const KnownFailure& each : known_failures()) {
    const sim::Trace saved = cli::read_trace_file("traces/" + each.file);
    EXPECT_TRUE(sim::replay_loosely(sim::experiment_of(saved).builder(), saved).trace.failure)
        << each.file;
    const sim::Replay fixed =
        sim::replay_loosely(each.bug.scenario_with(each.bug.fixed).experiment.builder(), saved);
    EXPECT_FALSE(fixed.trace.failure)
        << each.file << ": " << fixed.trace.failure.value().violation.message;
    EXPECT_FALSE(fixed.out_of_steps) << each.file;
  }
}

}  // namespace
}  // namespace walsim::properties
