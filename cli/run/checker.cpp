#include "cli/run/checker.hpp"

#include <fmt/core.h>

#include "cli/options.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/terminal.hpp"
#include "cli/run/effects.hpp"
#include "cli/run/violation.hpp"

namespace walsim::cli {
namespace {

sim::SearchResult search_with_progress(const sim::Builder& build, sim::SearchOptions options,
                                       const std::string& title) {
  ProgressLine line;
  bool warned = false;
  options.on_progress = [&](const sim::Progress& progress) {
    if (!progress.warning.empty() && !std::exchange(warned, true)) {
      line.clear();
      warn(progress.warning);
    }
    line.show(fmt::format("{}, {}  {}: {}", counted(progress.states, "state"),
                          size_text(progress.memory_bytes), title, progress.phase));
  };
  return sim::search(build, options);
}

std::vector<std::string> bounds_of(const Scenario& scenario, const sim::SearchOptions& options) {
  sim::System system;
  scenario.experiment.build(system);
  std::vector<std::string> bounds = system.bounds();
  if (options.max_preemptions) {
    bounds.push_back("at most " + counted(*options.max_preemptions, "preemption"));
  }
  return bounds;
}

std::string never_happened(const std::vector<std::string>& goals) {
  std::vector<std::string> parts;
  for (const std::string& name : goals) {
    parts.push_back(fmt::format("{} ({})", name, sim::Registry<sim::Goal>::named(name).summary));
  }
  return "this never happened: " + sim::join(parts, "; ");
}

std::string hint_to_fuzz(const Scenario& scenario) {
  if (!scenario.is_meant_for_fuzz()) return "";
  return fmt::format(
      "{} sets no workload, and is meant for `walsim fuzz`, which draws one for each run; with the "
      "default workload, ",
      scenario.name);
}

}  // namespace

sim::SearchOptions search_options(const Arguments& arguments) {
  sim::SearchOptions options;
  const auto strategy = arguments.value(kSearch);
  if (strategy == "sets") options.strategy = sim::Strategy::sets;
  if (strategy == "bfs") options.strategy = sim::Strategy::bfs;
  options.reduce = arguments.value(kReduce) != "none";
  options.threads = thread_count(arguments);
  const sim::Limits limits = limits_of(arguments);
  options.max_seconds = limits.max_seconds;
  options.max_memory_bytes = limits.max_memory_bytes;
  options.interrupted = limits.interrupted;
  if (const auto most = arguments.number(kMaxPreemptions)) {
    options.max_preemptions = static_cast<unsigned>(*most);
  }
  return options;
}

Report check(const Scenario& scenario, sim::SearchOptions options, const std::string& title,
             const sim::Builder& add_monitors) {
  const Stopwatch stopwatch;
  const sim::Builder build = [&](sim::System& system) {
    scenario.experiment.build(system);
    if (add_monitors) add_monitors(system);
  };
  Report report{.scenario = scenario};
  std::optional<ChoiceEffects> effects;
  sim::SearchResult result;
  const std::string why_not_begun = sim::why_cut_short([&] {
    report.bounds = bounds_of(scenario, options);
    options.inquiry = with_builders(effects.emplace(scenario).inquiry(), scenario.experiment);
    result = search_with_progress(build, std::move(options), title);
  });
  if (!why_not_begun.empty()) result.why_incomplete = why_not_begun;
  report.states = result.states;
  report.is_count_exact = result.is_count_exact;
  if (result.outcome == sim::Outcome::violated) {
    report_violation(report, scenario.experiment, *result.violation,
                     {std::move(result.schedule), result.loop_start});
    report.shortest = result.shortest;
  } else if (result.outcome == sim::Outcome::incomplete) {
    report.reason = result.why_incomplete;
  } else if (result.goals_missed.empty()) {
    report.note_no_violation();
    report.worst_cases = result.worst_cases;
  } else {
    report.verdict = Verdict::vacuous;
    report.reason = hint_to_fuzz(scenario) + never_happened(result.goals_missed);
  }
  if (result.outcome != sim::Outcome::incomplete) report.note_merges(result);
  if (effects) effects->judge(report, result.answers);
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace walsim::cli
