#include "sim/trace/replay.hpp"

#include <fmt/core.h>

#include "cli/export/exporter.hpp"
#include "cli/export/story.hpp"
#include "cli/input/place.hpp"
#include "cli/input/saved_scenario.hpp"
#include "cli/input/text_file.hpp"
#include "cli/options.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/trace_text.hpp"
#include "cli/picture/scene.hpp"
#include "cli/run/debugging.hpp"
#include "cli/run/real_server.hpp"
#include "cli/run/sweep.hpp"
#include "cli/run/violation.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::cli {
namespace {

constexpr Option kFormat{"--format", "text|html|itf|perfetto|dot",
                         "Other than text, it is saved in a file"};

Report report_on(const Scenario& scenario, sim::Trace trace) {
  Report report{.scenario = scenario};
  if (trace.failure) {
    report.verdict = verdict_on(trace.failure->violation);
  } else {
    report.note_no_violation();
  }
  sim::label(trace, scenario.name, scenario.experiment);
  report.trace = std::move(trace);
  return report;
}

void add_tally(Report& report, const sim::Subject& run) {
  if (!report.scenario.experiment.is_real()) return;
  sim::Coverage one;
  one.add_real_run(0, run.tally());
  report_tallies(report, one);
}

Report run_as_saved(const Scenario& scenario, const sim::Trace& saved) {
  const std::unique_ptr<sim::Subject> run = scenario.experiment.subjects()();
  sim::Replay replay = sim::replay_on(*run, saved, sim::Fidelity::exact);
  Report report = report_on(scenario, std::move(replay.trace));
  if (replay.divergence) {
    const bool at_end = replay.divergence->step == saved.steps.size();
    report.verdict = Verdict::diverged;
    report.diverged_at = at_end ? saved.steps.size() : replay.divergence->step + 1;
    report.reason = fmt::format("{} step {}, {}", at_end ? "after" : "at", *report.diverged_at,
                                replay.divergence->reason);
  }
  add_tally(report, *run);
  return report;
}

Report run_with_changes(const Scenario& scenario, const sim::Trace& saved) {
  const std::unique_ptr<sim::Subject> run = scenario.experiment.subjects()();
  sim::Replay replay = sim::replay_on(*run, saved, sim::Fidelity::loose);
  Report report = report_on(scenario, std::move(replay.trace));
  if (replay.divergence) {
    report.diverged_at = replay.divergence->step + 1;
    report.reason = fmt::format("the run leaves the trace at step {}: {}", *report.diverged_at,
                                replay.divergence->reason);
  }
  if (replay.out_of_steps) {
    report.verdict = Verdict::incomplete;
    report.reason = "still not at rest after " + counted(report.trace->steps.size(), "step");
  }
  add_tally(report, *run);
  return report;
}

constexpr const char* kAnotherBuild = "the PostgreSQL on the PATH is another build";

// A user's own program may have models, settings and properties that this one lacks, and a server's
// trace needs its build.
std::string why_not_runnable(const sim::Trace& saved) {
  try {
    Scenario scenario = scenario_of(saved);
    attach_server(scenario, {});
    const auto& platform = scenario.experiment.platform;
    return platform && platform->build != saved.build ? kAnotherBuild : "";
  } catch (const sim::InputError& error) {
    return error.what();
  }
}

ExitCode show_as_saved(const sim::Trace& saved, const std::string& why,
                       const Arguments& arguments) {
  const std::string reason = "shown as it was saved, since it cannot be run here: " + why;
  if (arguments.has(kJson)) {
    print_json(saved_json(saved, reason));
  } else {
    if (arguments.has(kSteps)) print_steps(saved);
    print(fmt::format("{} in {}\n{}", styled(Style::bold, trace_title(saved)),
                      counted(saved.steps.size(), "step"), wrap("  ", reason)));
    if (saved.failure && !saved.steps.empty()) print("\n" + summary_text(saved));
  }
  return exit_code(Verdict::diverged);
}

// Nothing if the trace is to be run, which any option that changes the run asks for.
std::optional<ExitCode> show_if_not_runnable(const sim::Trace& saved, const std::string& format,
                                             const Arguments& arguments) {
  const auto is_given = [&](const Option& option) { return arguments.has(option); };
  if (std::ranges::any_of(std::array{kSet, kBug, kProperty, kPgConfig, kKnown, kStopAt}, is_given))
    return std::nullopt;
  const std::string why = why_not_runnable(saved);
  if (why.empty()) return std::nullopt;
  if (format != "text") return export_as_saved(format, saved, why, arguments);
  // A name that is nearly a known one is a slip, and another build can follow a server's trace.
  if (why.ends_with('?') || why == kAnotherBuild) return std::nullopt;
  return show_as_saved(saved, why, arguments);
}

ExitCode run_replay_command(const Arguments& arguments) {
  const std::string format = arguments.value(kFormat).value_or("text");
  const std::string& path = arguments.operands[0];
  const sim::Allowance allowance(limits_of(arguments));
  sim::Trace saved = read_trace_file(path);
  if (const auto shown = show_if_not_runnable(saved, format, arguments)) return *shown;
  Scenario base = at_place(path, [&] { return scenario_of(saved); });
  attach_server(base, arguments);
  const std::optional<sim::Divergence> adapted = adapt(saved, base);
  const bool changed = departs_from(saved, base, arguments);
  if (arguments.has(kStopAt)) return stop_for_debugger(saved, base, arguments, changed);
  if (format == "html" && lacks_picture(saved)) {
    Report again = run_as_saved(base, saved);
    if (again.verdict != Verdict::diverged) saved = std::move(*again.trace);
  }
  // With an export, --out is for that.
  const Arguments for_traces = format == "text" ? arguments : Arguments{};
  OutputFiles files(for_traces);
  const auto run = [&](const Variant& variant) {
    const Stopwatch stopwatch;
    Report report = (changed ? run_with_changes : run_as_saved)(variant.scenario, saved);
    report.seconds = stopwatch.seconds();
    report.more_json.emplace_back("adapted", sim::to_json(adapted.has_value()));
    if (adapted && !changed) {
      report.diverged_at = adapted->step + 1;
      report.reason = adaptation_text(*adapted);
    }
    if (for_traces.has(kOut) && report.verdict != Verdict::diverged) {
      report.trace_path =
          files.save(variant.file_name(), ".trace.json", sim::write_trace(*report.trace));
    } else if (changed) {
      save_any_trace(report, files, variant.file_name());
    } else if (report.verdict != Verdict::diverged) {
      report.trace_path = path;
    }
    return report;
  };
  if (format != "text") return export_runs(format, saved, base, arguments, run);
  return run_variants(variants_of(base, arguments), arguments, [&](const Variant& variant) {
    const Stopwatch stopwatch;
    Report report{.scenario = variant.scenario};
    const std::string why = sim::why_cut_short([&] { report = run(variant); });
    if (!why.empty())
      report = {.scenario = variant.scenario, .reason = why, .seconds = stopwatch.seconds()};
    return report;
  });
}

const sim::Register<Command> replay_command{{
    .name = "replay",
    .summary = "Run a saved trace again and explain it",
    .operands = {{"TRACE", "A file that another command saved"}},
    .options = {kSet, kBug, kProperty, kPgConfig, kKnown, kStopAt, kSteps, kFormat, kWholeTime,
                kMaxMemory, kOut, kForce, kJson},
    .run = run_replay_command,
}};

}  // namespace
}  // namespace walsim::cli
