// Known races of small C programs are found, shrunk and replayed.
#include "properties/generators/plans.hpp"
#include "sim/fuzz/campaign.hpp"
#include "sim/fuzz/counterexample.hpp"
#include "sim/schedule/random_run.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/replay.hpp"
#include "sim/trace/summary.hpp"
#include "sim/trace/trace_file.hpp"
#include "tests/native/bench.hpp"

namespace walsim::sim::native {
namespace {

using Places = std::vector<std::string>;

const Register<Model> race_model{{"c-race", "", {}, nullptr, [](const Experiment& /*any*/) {}}};

class RaceProgram final : public Platform {
 public:
  RaceProgram(std::string race, Places places)
      : race_(std::move(race)), places_(std::move(places)) {}

  [[nodiscard]] std::unique_ptr<Subject> make(const Experiment& /*experiment*/) const override {
    return std::make_unique<OneProgram>(std::vector<std::string>{WALSIM_RACES, race_}, places_);
  }

 private:
  std::string race_;
  Places places_;
};

class Races : public InSandbox {
 protected:
  static Places learn(const std::string& race) {
    OneProgram run({WALSIM_RACES, race});
    run.learns = true;
    run.start();
    finish_fairly(run, 1000);
    EXPECT_FALSE(run.violation());
    Places places;
    for (const Site site : run.sites.by_kind["child"]) places.push_back(run.code.name_of(site));
    return places;
  }

  CampaignResult fuzz(const std::string& race, const Places& places, std::uint64_t runs,
                      unsigned threads = 1) {
    cases_.base.platform = std::make_shared<RaceProgram>(race, places);
    Ranks alone;
    return run_campaign(cases_, {.runs = runs, .threads = threads}, alone);
  }

  Trace shrunk(FailedRun failed) {
    const Counterexample found = shrink_real_run(cases_, std::move(failed));
    Trace trace = record_witness(*cases_.base.subjects()(), found.witness);
    label(trace, "race", cases_.base);
    return read_trace(write_trace(trace));
  }

  Cases cases_{.base = Experiment("c-race"), .draw_plan = properties::draw_real_plan};
};

TEST_F(Races, LearningFindsJustTheInstructionsThatTouchSharedMemory) {
  const Places places = learn("add");
  ASSERT_EQ(places.size(), 2);
  for (const std::string& place : places) EXPECT_TRUE(place.starts_with("add_one+0x")) << place;
}

TEST_F(Races, AnAccessInALibraryCountsAtItsCall) {
  const Places places = learn("copy");
  ASSERT_EQ(places.size(), 2);
  for (const std::string& place : places) EXPECT_TRUE(place.starts_with("copy_text+0x")) << place;
}

TEST_F(Races, OneWithNoSystemCallInItNeedsABreakpoint) {
  EXPECT_FALSE(fuzz("add", {}, 100).failure);
  CampaignResult result = fuzz("add", learn("add"), 100);
  ASSERT_TRUE(result.failure);
  const Trace trace = shrunk(std::move(*result.failure));
  const std::vector<Highlight> summary = summarize(trace, 12);
  ASSERT_EQ(summary.size(), 1);
  EXPECT_TRUE(summary[0].text.starts_with("is stopped in add_one (races.c:")) << summary[0].text;

  const Replay again = replay_on(*cases_.base.subjects()(), trace, Fidelity::exact);
  EXPECT_FALSE(again.divergence);
  EXPECT_EQ(again.trace.steps, trace.steps);
}

TEST_F(Races, OneBetweenSystemCallsNeedsNone) {
  CampaignResult result = fuzz("create", {}, 100);
  ASSERT_TRUE(result.failure);
  const std::vector<Highlight> summary = summarize(shrunk(std::move(*result.failure)), 12);
  ASSERT_EQ(summary.size(), 1);
  EXPECT_TRUE(summary[0].text.starts_with("is stopped before openat file in ")) << summary[0].text;
}

TEST_F(Races, ADeadlockOnSemaphoresIsSeen) {
  const CampaignResult result = fuzz("deadlock", {}, 100);
  ASSERT_TRUE(result.failure);
  EXPECT_EQ(result.failure->violation.property, "no-deadlock");
}

TEST_F(Races, ASpinningProcessGivesWayAndDoesSoTheSameEveryTime) {
  const Places places = learn("locked");
  const auto spin = [&] {
    OneProgram run({WALSIM_RACES, "locked"}, places);
    Recorder recorder(run);
    run_randomly(run, {.seed = 1, .stall_invited = 1}, 1000);
    EXPECT_FALSE(run.violation());
    EXPECT_GT(std::ranges::count(recorder.recorded(), "spin", &TraceStep::operation), 0);
    return run.tally().events;
  };
  EXPECT_EQ(spin(), spin());
}

TEST_F(Races, ThreadsDoNotChangeTheDigestAndSeedsDo) {
  const Coverage one = fuzz("copy", learn("copy"), 40).coverage;
  EXPECT_EQ(one.runs, 40);
  EXPECT_EQ(fuzz("copy", learn("copy"), 40, 3).coverage, one);
  ++cases_.seed;
  EXPECT_NE(fuzz("copy", learn("copy"), 40).coverage.events, one.events);
}

TEST_F(Races, APlaceInsideAnInstructionGetsNoBreakpoint) {
  const Executable code(WALSIM_RACES);
  const Site site = code.site_named(learn("add").at(0)).value();
  EXPECT_FALSE(code.site_named(code.name_of(site + 1)));
  EXPECT_FALSE(code.site_named("no_such_function"));
}

}  // namespace
}  // namespace walsim::sim::native
