#include "cli/run/violation.hpp"

#include <fmt/core.h>

#include "cli/output/figures.hpp"
#include "sim/base/limits.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/tidy.hpp"

namespace walsim::cli {

void report_violation(Report& report, sim::Experiment experiment, const sim::Violation& violation,
                      const sim::Witness& witness) {
  // What the goals' monitors read has no bearing on a failure.
  experiment.goals.clear();
  const sim::Builder build = experiment.builder();
  const sim::Overtime overtime;
  sim::Trace trace;
  const std::string why = sim::why_cut_short([&] { trace = sim::record_witness(build, witness); });
  if (!why.empty()) {
    return report_untraced_violation(
        report, violation,
        fmt::format("{} while recording its {}", why, counted(witness.schedule.size(), "step")));
  }
  if (!trace.failure || trace.failure->violation.property != violation.property) {
    throw sim::ModelError(
        fmt::format("{} is violated, but not while a trace is being made", violation.property));
  }
  report.verdict = Verdict::violated;
  report.trace = sim::tidy(build, std::move(trace));
  sim::label(*report.trace, report.scenario.name, experiment);
}

void report_untraced_violation(Report& report, const sim::Violation& violation,
                               std::string_view why) {
  report.verdict = Verdict::violated;
  report.reason = fmt::format("there is no trace, because {}", why);
  report.trace.emplace().failure = {.violation = violation, .process = ""};
}

void save_any_trace(Report& report, OutputFiles& files, std::string_view name) {
  if (report.trace && report.trace->is_recorded()) report.save_trace(files, name);
}

}  // namespace walsim::cli
