#include "cli/fuzz/fuzzer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/fuzz/coverage.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/run/effects.hpp"
#include "cli/run/real_server.hpp"
#include "cli/run/violation.hpp"
#include "properties/generators/plans.hpp"
#include "real/scenario/counts.hpp"
#include "real/scenario/features.hpp"
#include "real/scenario/setup.hpp"
#include "sim/config/simplification.hpp"
#include "sim/fuzz/counterexample.hpp"

namespace walsim::cli {
namespace {

constexpr std::uint64_t kRunsForBounds = 256;

sim::Ranks alone;
sim::Ranks* ranks_in_use = &alone;

// The generated settings that differ from the defaults.
std::string generated_text(const sim::Settings& settings, const sim::SettingNames& open) {
  std::vector<std::string> parts;
  for (const std::string& name : open) {
    const auto& [setting, value] = settings.entries().at(name);
    if (value == setting->type.parse(setting->default_text)) continue;
    parts.push_back(fmt::format("{}={}", name, shell_quoted(sim::setting_text(value))));
  }
  return sim::join(parts, " ");
}

// Shrinking must not slip from one bug to another of the same symptom.
sim::Counterexample shrink_to_same_bug(sim::Cases cases, sim::FailedRun failed) {
  if (cases.base.settings.text("known") == "fail") {
    sim::Changes only = {{"known", "count"}};
    for (std::size_t i = real::kFirstKnownBug; i < real::kCountNames.size(); ++i) {
      if (failed.tally.counts[i] > 0) only[0].second = real::kCountNames.at(i);
    }
    cases.base = cases.base.with(only);
    failed.draft = {failed.draft.experiment().with(only), cases.open};
  }
  return sim::shrink_real_run(cases, std::move(failed));
}

void report_failure(Report& report, const sim::Cases& cases, sim::FailedRun failed) {
  const std::string run = fmt::format("run {} of seed {}", grouped(failed.number + 1), cases.seed);
  if (!failed.why_no_witness.empty()) {
    report.scenario.experiment.settings = failed.draft.settings();
    return report_untraced_violation(report, failed.violation,
                                     failed.why_no_witness + " while repeating " + run);
  }
  const sim::Counterexample found = cases.base.is_real()
                                        ? shrink_to_same_bug(cases, std::move(failed))
                                        : sim::shrink_run(cases, std::move(failed));
  report_violation(report, found.experiment, found.violation, found.witness);
  report.scenario.experiment.settings = found.experiment.settings;
  report.more_json.emplace_back("steps_before_shrinking", sim::to_json(found.original_steps));
  Table rows = {{"found by:", fmt::format("{}, in {} before shrinking", run,
                                          counted(found.original_steps, "step"))}};
  const std::string generated = generated_text(found.experiment.settings, cases.open);
  if (!generated.empty()) rows.push_back({"shrunk to:", generated});
  report.closing = "\n" + format_table(rows, 2);
}

// The bounds depend on the settings that are drawn, and the first runs soon show them all.
void add_bounds_of_runs(Report& report, const sim::Cases& cases, const FuzzOptions& options) {
  const sim::Overtime overtime;
  const sim::Shard shard = options.campaign.shard;
  const std::uint64_t runs = cases.open.empty() ? 1 : std::min(*report.runs, kRunsForBounds);
  for (std::uint64_t i = 0; i < runs && (i == 0 || !sim::limit_met()); ++i) {
    const sim::Case each = cases.make(i * shard.count + shard.index);
    for (const std::string& bound : each.system->bounds()) {
      if (std::ranges::count(report.bounds, bound) == 0) report.bounds.push_back(bound);
    }
  }
}

void report_pass(Report& report, const sim::Cases& cases, const FuzzOptions& options,
                 const sim::Coverage& coverage) {
  report.verdict = Verdict::nothing_found;
  if (!cases.base.is_real()) add_bounds_of_runs(report, cases, options);
  if (!cases.open.empty()) {
    report.bounds.push_back(
        (coverage.guided > 0 ? "drawn anew for each unguided run: " : "drawn anew for each run: ") +
        sim::join({cases.open.begin(), cases.open.end()}, ", "));
  }
  if (coverage.cut_short > 0) {
    report.bounds.push_back(counted(coverage.cut_short, "run") +
                            " met the step limit before coming to an end (--max-steps)");
  }
  // The coverage says how often each of them happened, if at all.
  report.scenario.experiment.goals.clear();
}

}  // namespace

sim::Ranks& ranks() { return *ranks_in_use; }
void use_ranks(sim::Ranks& others) { ranks_in_use = &others; }

Report fuzz(const Scenario& scenario, const FuzzOptions& options, const std::string& title) {
  const Stopwatch stopwatch;
  sim::SettingNames open = sim::open_settings(*scenario.experiment.model, scenario.chosen);
  if (scenario.experiment.is_real()) {
    for (const std::string& name : real::never_drawn(scenario.experiment.settings))
      open.erase(name);
  }
  sim::Cases cases{.base = scenario.experiment,
                   .open = open,
                   .draw_plan = scenario.experiment.is_real() ? properties::draw_real_plan
                                                              : properties::draw_plan,
                   .seed = options.seed,
                   .most_steps = options.most_steps,
                   .dwells_on_base = !open.contains("workload")};
  sim::decline_simplifications(cases.base.settings);
  ProgressLine line;
  sim::CampaignOptions campaign = options.campaign;
  campaign.on_progress = [&](const sim::Coverage& coverage) {
    line.show(fmt::format("{}, {}  {}", counted(coverage.runs, "run"),
                          counted(coverage.steps, "step"), title));
  };
  const ChoiceEffects effects = [&] {
    const sim::Overtime overtime;
    return ChoiceEffects(scenario);
  }();
  cases.inquiry = effects.inquiry();
  sim::CampaignResult result = sim::run_campaign(cases, campaign, ranks());

  Report report{.scenario = scenario, .runs = result.coverage.runs, .seed = options.seed};
  if (ranks().rank() != 0) return report;
  if (result.failure) {
    const std::uint64_t failing_run = result.failure->number + 1;
    line.show(fmt::format("shrinking run {}  {}", grouped(failing_run), title));
    report_failure(report, cases, std::move(*result.failure));
    report.more_json.emplace_back("failing_run", sim::to_json(failing_run));
  } else if (result.why_incomplete.empty()) {
    report_pass(report, cases, options, result.coverage);
  } else {
    report.reason = result.why_incomplete;
  }
  effects.judge(report, result.coverage.answers);
  if (scenario.experiment.is_real()) report_tallies(report, result.coverage);
  const std::vector<std::string> goals = scenario.experiment.is_real()
                                             ? real::events_of(scenario.experiment)
                                             : scenario.experiment.goals;
  report.more_json.emplace_back(
      "generated", sim::to_json(std::vector<std::string>(cases.open.begin(), cases.open.end())));
  report.more_json.emplace_back("coverage", coverage_json(result.coverage, goals));
  if (!result.failure) report.closing = "\n" + coverage_text(result.coverage, goals);
  report.counts = std::move(result.coverage.counts);
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace walsim::cli
