#include "cli/review/on_build.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "cli/fuzz/fuzzer.hpp"
#include "cli/input/built_in.hpp"
#include "cli/input/place.hpp"
#include "cli/input/saved_scenario.hpp"
#include "cli/options.hpp"
#include "cli/output/figures.hpp"
#include "cli/run/real_server.hpp"
#include "cli/run/report_text.hpp"
#include "cli/run/sweep.hpp"
#include "cli/signals.hpp"
#include "real/platform/platform.hpp"
#include "real/scenario/counts.hpp"
#include "sim/trace/recorder.hpp"

namespace walsim::cli {
namespace {

// Shares of the whole time.
constexpr double kForScouting = 0.3;   // to learn which scenarios run which lines
constexpr double kSharedEvenly = 0.3;  // of the rest, whatever they run
constexpr double kForBaseline = 0.1;
constexpr double kOverrun = 0.1;  // for the runs in progress, and for shrinking

constexpr double kLeastExtraSeconds = 20;
constexpr std::uint64_t kMostBaselineRuns = 500;
constexpr std::uint64_t kEndlessRuns = 1'000'000'000;

// It is the quickest, and most changes show there.
constexpr std::string_view kFirstScenario = "real-stream";

std::shared_ptr<const real::ServerPlatform> open_build(const std::string& pg_config,
                                                       const real::Diff& diff) {
  return std::dynamic_pointer_cast<const real::ServerPlatform>(
      open_server(real::find_postgres(pg_config, real::kOldestMajorToSchedule), diff));
}

// A place within a function means nothing in another build, and the function may not be there.
std::string without_places(const std::string& workload) {
  std::vector<real::Chores> lists = model::parse_workload<real::Chore>(workload);
  for (real::Chores& list : lists) {
    for (real::Chore& chore : list) {
      if (chore.is_crash_at_place()) chore = {.kind = chore.kind, .node = chore.node};
    }
  }
  return model::workload_text(lists);
}

}  // namespace

BuildReviewer::BuildReviewer(const real::Diff& diff, const std::vector<Assignment>& settings,
                             const Arguments& arguments)
    : arguments_(arguments),
      has_diff_(!diff.files.empty()),
      platform_(open_build(*arguments.value(kPgConfig), diff)) {
  if (const auto pg_config = arguments.value(kBaseline)) {
    baseline_ = at_place(kBaseline.name, [&] { return open_build(*pg_config, {}); });
    if (baseline_->build == platform_->build)
      throw sim::InputError("--baseline names the same build as --pg-config");
  }
  for (const ScenarioFile& file : sim::Registry<ScenarioFile>::all()) {
    Scenario scenario = load_scenario(file.name);
    if (!scenario.experiment.is_real()) continue;
    scenario.experiment.platform = platform_;
    scenario.pg_config = arguments.value(kPgConfig);
    if (const auto known = arguments.value(kKnown))
      scenario.apply({{"known", *known, std::string(kKnown.name)}});
    candidates_.insert(file.name == kFirstScenario ? candidates_.begin() : candidates_.end(),
                       {.scenario = variant_with(scenario, settings, arguments).scenario,
                        .runs_by_line = std::vector<std::uint64_t>(platform_->focus.lines.size())});
  }
}

void BuildReviewer::run(Review& review, double seconds) {
  seconds_ = seconds;
  review.build = {platform_->build,
                  {},
                  platform_->focus,
                  std::vector<std::uint64_t>(platform_->focus.lines.size())};
  if (baseline_) review.build->baseline = baseline_->build;
  {
    const sim::Allowance allowance({.interrupted = &interrupted()});
    platform_->prepare(candidates_.front().scenario.experiment);
  }
  bool goes_on = true;
  for (Candidate& each : candidates_)
    goes_on = goes_on &&
              spend(review, each, seconds * kForScouting / static_cast<double>(candidates_.size()));
  std::vector<double> left = shares();
  for (std::size_t i = 0; goes_on && i < candidates_.size() && spent_ < seconds; ++i) {
    const double share = left[i] / std::accumulate(left.begin(), left.end(), 0.0);
    left[i] = 0;
    goes_on = spend(review, candidates_[i], (seconds - spent_) * share);
  }
  judge(review);
}

bool BuildReviewer::spend(Review& review, Candidate& candidate, double seconds) {
  const Scenario& scenario = candidate.scenario;
  if (scenario.experiment.properties.empty()) return true;
  warn(fmt::format("{:.0f} of {:.0f} s: {}", spent_, seconds_, scenario.name));
  sim::Limits limits = limits_of(arguments_);
  limits.max_seconds = in_whole_milliseconds(std::max(seconds_ - spent_, 0.0) +
                                             std::max(seconds_ * kOverrun, kLeastExtraSeconds));
  RunPair& pair = review.pairs.emplace_back([&] {
    const sim::Allowance allowance(limits);
    return RunPair{fuzz(scenario,
                        {{.runs = kEndlessRuns,
                          .threads = thread_count(arguments_),
                          .limits = limits,
                          .enough_seconds = seconds},
                         ++candidate.seed},
                        scenario.name)};
  }());
  const Report& report = pair.patched;
  spent_ += report.seconds;
  candidate.runs += *report.runs;
  candidate.has_passed |= report.is_pass();
  candidate.trouble = report.reason;
  for (std::size_t i = 0; i < candidate.runs_by_line.size(); ++i) {
    candidate.runs_by_line[i] += report.counts.at(real::kCountNames.size() + i);
    review.build->runs_by_line[i] += report.counts.at(real::kCountNames.size() + i);
  }
  if (report.failure() == nullptr || interrupted()) return !interrupted();
  if (baseline_ && report.trace->is_recorded()) pair.unpatched = try_on_baseline(report);
  if (!pair.fails_anyway()) return false;
  candidate.trouble = "no campaign went past the failure that the baseline has too";
  for (Candidate& each : candidates_)
    std::erase(each.scenario.experiment.properties, report.failure()->violation.property);
  return true;
}

// The same settings and workload, under many schedules.
Report BuildReviewer::try_on_baseline(const Report& failed) const {
  warn(fmt::format("{} is violated; trying the same on the baseline",
                   failed.failure()->violation.property));
  Scenario scenario = scenario_of(*failed.trace);
  sim::Experiment& experiment = scenario.experiment;
  for (const auto& [name, entry] : experiment.settings.entries()) scenario.chosen.emplace(name);
  experiment.platform = baseline_;
  experiment.properties = {failed.failure()->violation.property};
  experiment.settings.set("workload", without_places(experiment.settings.text("workload")));
  scenario.pg_config = arguments_.value(kBaseline);

  sim::Limits limits = limits_of(arguments_);
  limits.max_seconds.reset();
  Report report{.scenario = scenario, .runs = 1};
  report.reason = sim::why_cut_short([&] {
    const sim::Allowance allowance(limits);
    const Stopwatch stopwatch;
    sim::Trace again =
        sim::replay_on(*experiment.subjects()(), *failed.trace, sim::Fidelity::loose).trace;
    report.seconds = stopwatch.seconds();
    if (!again.failure) return;
    sim::label(again, scenario.name, experiment);
    report.trace = std::move(again);
    report.verdict = Verdict::violated;
  });
  if (report.trace || !report.reason.empty()) return report;
  const double seconds = std::max(seconds_ * kForBaseline, kLeastExtraSeconds);
  limits.max_seconds = 2 * seconds;
  const sim::Allowance allowance(limits);
  return fuzz(scenario,
              {{.runs = kMostBaselineRuns,
                .threads = thread_count(arguments_),
                .limits = limits,
                .enough_seconds = seconds},
               1},
              scenario.name + " on the baseline");
}

// Each line has one vote, which it splits by how often each scenario's runs come to it.
std::vector<double> BuildReviewer::shares() const {
  const auto rate = [](const Candidate& each, std::size_t line) {
    return static_cast<double>(each.runs_by_line[line]) /
           static_cast<double>(std::max<std::uint64_t>(each.runs, 1));
  };
  std::vector<double> votes(candidates_.size());
  for (std::size_t line = 0; line < platform_->focus.lines.size(); ++line) {
    double total = 0;
    for (const Candidate& each : candidates_) total += rate(each, line);
    for (std::size_t i = 0; total > 0 && i < votes.size(); ++i)
      votes[i] += rate(candidates_[i], line) / total;
  }
  const double total = std::max(1.0, std::accumulate(votes.begin(), votes.end(), 0.0));
  for (double& share : votes)
    share = kSharedEvenly / static_cast<double>(votes.size()) + (1 - kSharedEvenly) * share / total;
  return votes;
}

void BuildReviewer::judge(Review& review) const {
  const bool has_failed =
      !review.pairs.empty() && review.pairs.back().is_real() && review.pairs.back().blames_patch();
  if (interrupted()) review.fall_short(Verdict::incomplete, "the rest: interrupted");
  if (has_failed)
    review.not_searched.emplace_back(
        "the build any further, as the search ends at its first failure");
  for (const Candidate& each : candidates_) {
    if (each.has_passed || has_failed || interrupted()) continue;
    review.fall_short(Verdict::incomplete, fmt::format("{}: {}", each.scenario.name, each.trouble));
  }
  if (has_diff_) return judge_lines(review);
  review.not_searched.emplace_back("whether the patch's lines ran, as no diff was given");
}

void BuildReviewer::judge_lines(Review& review) const {
  const real::Focus& focus = platform_->focus;
  review.not_searched.insert(review.not_searched.end(), focus.doubts.begin(), focus.doubts.end());
  if (!focus.not_built.empty()) {
    review.not_searched.push_back(sim::join(focus.not_built, ", ") +
                                  ", of which the server's program has no code");
  }
  if (!focus.not_found.empty()) {
    review.fall_short(Verdict::incomplete, "what the diff changes at " +
                                               sim::join(focus.not_found, ", ") +
                                               ", which was not found in the build. Has the build "
                                               "this diff? --source names its source");
  }
  const bool has_run =
      std::ranges::any_of(review.build->runs_by_line, [](std::uint64_t runs) { return runs > 0; });
  if (!focus.knows_lines) {
    const std::string why =
        "whether the build has the diff and which lines ran, as it has no debug information "
        "(--enable-debug)";
    has_run ? review.not_searched.push_back(why) : review.fall_short(Verdict::incomplete, why);
  } else if (!has_run && !interrupted() && focus.not_found.empty()) {
    review.fall_short(
        Verdict::vacuous,
        focus.lines.empty()
            ? "the patch, as no changed line has code of its own in the server's program"
            : "the patch, as none of its lines ran");
  }
}

}  // namespace walsim::cli
