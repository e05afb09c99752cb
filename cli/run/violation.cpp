#include "cli/run/violation.hpp"

#include <fmt/core.h>

#include "cli/output/figures.hpp"
#include "sim/base/limits.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/tidy.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::cli {
namespace {

// A run that is longer than this gets its details only for as long as the budget lasts.
constexpr std::size_t kStepsAlwaysInDetail = 2000;

sim::Trace trace_of(const sim::Experiment& experiment, const sim::Violation& violation,
                    const sim::Witness& witness, std::size_t detailed) {
  sim::Trace trace = sim::record_witness(*experiment.subjects()(), witness, detailed);
  if (!trace.failure || trace.failure->violation.property != violation.property) {
    throw sim::ModelError(
        fmt::format("{} is violated, but not while a trace is being made", violation.property));
  }
  return detailed < witness.schedule.size() || experiment.is_real()
             ? std::move(trace)
             : sim::tidy(experiment.subjects(), std::move(trace));
}

std::string only_in_part(std::string_view why) {
  return fmt::format("only the last {} are in detail, because {}",
                     counted(kStepsAlwaysInDetail, "step"), why);
}

void drop_early_details(sim::Trace& trace) {
  for (std::size_t i = 0; i + kStepsAlwaysInDetail < trace.steps.size(); ++i) {
    trace.steps[i].stack = std::vector<std::string>();
    trace.steps[i].effects = std::vector<sim::Effect>();
  }
}

}  // namespace

void report_violation(Report& report, sim::Experiment experiment, const sim::Violation& violation,
                      const sim::Witness& witness) {
  // What the goals' monitors read has no bearing on a failure.
  experiment.goals.clear();
  const auto record = [&](std::size_t detailed) {
    return sim::why_cut_short(
        [&] { report.trace = trace_of(experiment, violation, witness, detailed); });
  };
  const std::size_t steps = witness.schedule.size();
  if (steps > kStepsAlwaysInDetail) {
    if (const std::string why = record(steps); !why.empty()) report.reason = only_in_part(why);
  }
  if (!report.trace) {
    const sim::Overtime overtime;
    if (const std::string why = record(kStepsAlwaysInDetail); !why.empty()) {
      return report_untraced_violation(
          report, violation, fmt::format("{} while recording its {}", why, counted(steps, "step")));
    }
  }
  report.verdict = verdict_on(violation);
  sim::label(*report.trace, report.scenario.name, experiment);
}

void report_untraced_violation(Report& report, const sim::Violation& violation,
                               std::string_view why) {
  report.verdict = verdict_on(violation);
  report.reason = fmt::format("there is no trace, because {}", why);
  report.trace.emplace().failure = {.violation = violation, .process = ""};
}

void save_any_trace(Report& report, OutputFiles& files, std::string_view name) {
  if (report.failure() == nullptr || !report.trace->is_recorded()) return;
  const auto save = [&] {
    const sim::Overtime overtime;
    return sim::why_cut_short([&] {
      report.trace_path = files.try_save(name, ".trace.json", sim::write_trace(*report.trace));
    });
  };
  std::string why = save();
  if (!why.empty() && report.trace->steps.size() > kStepsAlwaysInDetail) {
    drop_early_details(*report.trace);
    report.reason = only_in_part(why);
    why = save();
  }
  if (!why.empty())
    report.reason = fmt::format("there is no trace, because {} while writing it", why);
}

}  // namespace walsim::cli
