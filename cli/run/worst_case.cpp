#include "cli/run/worst_case.hpp"

#include <fmt/core.h>

#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "sim/search/liveness/worst_case.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::cli {
namespace {

// Counted steps in a row that one process takes in one function.
struct Stretch {
  std::size_t first;
  std::size_t steps;
  std::string process;
  std::string function;
};

std::vector<Stretch> stretches_of(const sim::Trace& trace, const sim::Attainment& attainment) {
  std::vector<Stretch> stretches;
  for (const std::size_t index : attainment.counted) {
    const sim::TraceStep& step = trace.steps[index];
    const std::string function = step.stack.empty() ? "" : step.stack.back();
    if (stretches.empty() || stretches.back().process != step.process ||
        stretches.back().function != function) {
      stretches.push_back({index, 0, step.process, function});
    }
    ++stretches.back().steps;
  }
  return stretches;
}

// A line for each turn of a process: "ResetLatch, 3 in WALRead".
std::string breakdown(const sim::Trace& trace, const sim::Attainment& attainment) {
  Table rows;
  std::string process;
  for (const Stretch& stretch : stretches_of(trace, attainment)) {
    const std::string part = fmt::format("{} in {}", stretch.steps, stretch.function);
    if (std::exchange(process, stretch.process) == stretch.process) {
      rows.back().back() += ", " + part;
    } else {
      rows.push_back({styled(Style::faint, std::to_string(stretch.first + 1)),
                      styled(Style::bold, stretch.process), part});
    }
  }
  return format_table(rows, 2);
}

// Returns where the trace is, if it could be saved.
std::optional<std::string> add_worst_case(Report& report, const sim::WorstCase& worst,
                                          OutputFiles& files, std::string_view name) {
  const sim::Experiment& experiment = report.scenario.experiment;
  const sim::Attainment attainment = sim::confirm_worst_case(experiment.builder(), worst);
  sim::Trace trace = sim::record(experiment.builder(), worst.schedule);
  sim::label(trace, report.scenario.name, experiment);
  std::optional<std::string> path =
      files.try_save(std::string(name) + "-worst-case", ".trace.json", sim::write_trace(trace));

  report.closing +=
      "\n" + wrap("  ", fmt::format("{}: {}. From step {} of this run, it takes that many for {}:",
                                    worst.property,
                                    styled(Style::bold, "at most " + counted(worst.steps, "step")),
                                    attainment.first_step + 1, attainment.what));
  report.closing += "\n" + breakdown(trace, attainment);
  if (path) {
    report.closing +=
        fmt::format("\n  Every step: walsim replay {} --steps\n", shell_quoted(*path));
  }
  return path;
}

}  // namespace

void add_worst_cases(Report& report, OutputFiles& files, std::string_view name) {
  std::vector<sim::JsonObject> objects;
  for (const sim::WorstCase& worst : report.worst_cases) {
    const sim::Overtime overtime;
    std::optional<std::string> path;
    const std::string why =
        sim::why_cut_short([&] { path = add_worst_case(report, worst, files, name); });
    objects.emplace_back()
        .add("property", worst.property)
        .add("steps", worst.steps)
        .add("trace", path);
    if (why.empty()) continue;
    report.closing +=
        "\n" + wrap("  ", fmt::format("{}: at most {}. There is no trace, because {}.",
                                      worst.property, counted(worst.steps, "step"), why));
  }
  if (!objects.empty()) report.more_json.emplace_back("worst_cases", sim::to_json(objects));
}

}  // namespace walsim::cli
