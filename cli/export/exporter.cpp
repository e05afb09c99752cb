#include "cli/export/exporter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/export/formats.hpp"
#include "cli/input/saved_scenario.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "cli/picture/scene.hpp"
#include "sim/trace/recorder.hpp"

namespace walsim::cli {
namespace {

constexpr std::size_t kMostRunsOnAPage = 16;

bool has_diverged(const Report& report) { return report.verdict == Verdict::diverged; }

// A trace from an earlier release names fewer settings.
bool is_same_setup(const sim::Trace& replayed, const sim::Trace& saved) {
  sim::Trace in_full;
  sim::label(in_full, saved.scenario, sim::experiment_of(saved));
  return replayed.build == saved.build && replayed.settings == in_full.settings &&
         replayed.properties == in_full.properties;
}

std::string build_text(const sim::Build& build) {
  return fmt::format("{}, build {}", build.version, build.hash);
}

// What a run has that the others do not all share, such as "read_path=v4".
std::string distinction(const sim::Trace& trace, const std::vector<ShownRun>& runs) {
  std::vector<std::string> parts;
  const auto has_other_build = [&](const ShownRun& run) { return run.trace->build != trace.build; };
  if (trace.build && std::ranges::any_of(runs, has_other_build))
    parts.push_back(build_text(*trace.build));
  for (const auto& setting : trace.settings) {
    const auto shares_it = [&](const ShownRun& run) {
      const auto& others = run.trace->settings;
      const auto found = std::ranges::find(others, setting.first, [](auto& s) { return s.first; });
      return found == others.end() || *found == setting;
    };
    if (std::ranges::all_of(runs, shares_it)) continue;
    parts.push_back(setting.first + "=" + sim::setting_text(setting.second));
  }
  if (parts.empty() && runs.size() > 1) return "checking " + sim::join(trace.properties, ", ");
  return sim::join(parts, ", ");
}

std::string chosen_settings(const sim::Trace& trace) {
  const Scenario scenario = scenario_of(trace);
  std::vector<std::string> parts;
  if (trace.build) parts.push_back(build_text(*trace.build));
  for (const auto& [name, value] : trace.settings) {
    if (!scenario.chosen.contains(name)) continue;
    parts.push_back(name + "=" + shell_quoted(sim::setting_text(value)));
  }
  return sim::join(parts, ", ");
}

// `why` it does not replay; empty if it does, or if that is not known.
ShownRun saved_run(const sim::Trace& saved, const std::string& why) {
  std::vector<std::string> remarks;
  if (!why.empty()) remarks.push_back("Shown as it was saved, and not run again: " + why + ".");
  if (lacks_picture(saved)) {
    remarks.emplace_back(
        "There is no picture, as the trace has no structured values and cannot be run again for "
        "them.");
  }
  return {"", "", sim::join(remarks, " "), &saved};
}

std::string page_of(const sim::Trace& saved, const std::vector<Report>& reports) {
  std::vector<ShownRun> runs = {saved_run(saved, "")};
  for (const Report& report : reports) {
    const bool is_cut_short = report.verdict == Verdict::incomplete;
    if (has_diverged(report)) {
      runs[0] = saved_run(saved, report.reason);
    } else if (!is_same_setup(*report.trace, saved)) {
      runs.push_back(
          {"", "", is_cut_short ? "Cut short: " + report.reason + "." : "", &*report.trace});
    }
  }
  for (ShownRun& run : runs) {
    run.name = distinction(*run.trace, runs);
    run.setup = chosen_settings(*run.trace);
  }
  return html_export(runs);
}

std::string save_export(OutputFiles& files, const std::string& format, const std::string& name,
                        const sim::Trace& trace) {
  if (format == "itf") return files.save(name, ".itf.json", itf_export(trace));
  if (format == "perfetto") return files.save(name, ".perfetto.json", perfetto_export(trace));
  return files.save(name, ".dot", dot_export(trace));
}

}  // namespace

ExitCode export_runs(const std::string& format, const sim::Trace& saved, const Scenario& as_saved,
                     const Arguments& arguments, const std::function<Report(const Variant&)>& run) {
  OutputFiles files(arguments);
  const std::vector<Variant> variants = variants_of(as_saved, arguments);
  if (format == "html" && variants.size() > kMostRunsOnAPage) {
    throw sim::InputError(fmt::format("a page compares at most {} variants, not {}",
                                      kMostRunsOnAPage, variants.size()));
  }
  std::vector<Report> reports;
  std::ranges::transform(variants, std::back_inserter(reports), run);

  std::string path;
  if (format == "html") path = files.save(saved.scenario, ".html", page_of(saved, reports));
  ExitCode highest = ExitCode::success;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    Report& report = reports[i];
    if (format != "html") {
      path = save_export(files, format, variants[i].file_name(),
                         has_diverged(report) ? saved : *report.trace);
    }
    report.more_json.emplace_back("export", sim::to_json(path));
    report.closing += fmt::format("  As {}: {}\n", format, shell_quoted(path));
    highest = std::max(highest, exit_code(report.verdict));
  }
  // A report would spoil an export that goes down a pipe.
  if (arguments.value(kOut) == "/dev/stdout") return highest;
  auto next = reports.begin();
  return run_variants(variants, arguments, [&](const Variant&) { return std::move(*next++); });
}

ExitCode export_as_saved(const std::string& format, const sim::Trace& saved, const std::string& why,
                         const Arguments& arguments) {
  OutputFiles files(arguments);
  const std::string path =
      format == "html" ? files.save(saved.scenario, ".html", html_export({saved_run(saved, why)}))
                       : save_export(files, format, saved.scenario, saved);
  warn(fmt::format("{} shows the trace as it was saved, since it cannot be run here: {}",
                   shell_quoted(path), why));
  if (arguments.has(kJson) && !files.go_to_stream())
    print_json(saved_json(saved, why).add("export", path));
  return exit_code(Verdict::diverged);
}

}  // namespace walsim::cli
