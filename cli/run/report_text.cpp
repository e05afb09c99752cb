#include "cli/run/report_text.hpp"

#include <fmt/core.h>

#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/trace_text.hpp"
#include "cli/program.hpp"
#include "model/wal/version.hpp"
#include "sim/base/limits.hpp"
#include "sim/config/sought.hpp"

namespace walsim::cli {
namespace {

// With more settings than this, those left at their defaults are not listed.
constexpr std::size_t kFewSettings = 8;

std::string settings_text(const Scenario& scenario) {
  const auto& entries = scenario.experiment.settings.entries();
  std::vector<std::string> parts;
  for (const auto& [name, entry] : entries) {
    if (entries.size() <= kFewSettings || scenario.chosen.contains(std::string(name))) {
      parts.push_back(fmt::format("{}={}", name, shell_quoted(sim::setting_text(entry.value))));
    }
  }
  if (parts.size() < entries.size()) {
    parts.emplace_back(parts.empty() ? "the defaults" : "the rest at their defaults");
  }
  return sim::join(parts, ", ");
}

// Numbered processes of one kind are counted: "2 inserters".
std::string processes_text(const sim::System& system) {
  std::vector<std::pair<std::string, std::size_t>> kinds;
  for (const sim::ProcessId id : system.processes()) {
    const std::string& name = system.name(id);
    const std::string kind = name.substr(0, name.find_last_not_of("0123456789 []") + 1);
    if (kinds.empty() || kinds.back().first != kind) kinds.emplace_back(kind, 0);
    ++kinds.back().second;
  }
  std::vector<std::string> parts;
  parts.reserve(kinds.size());
  for (const auto& [kind, count] : kinds) parts.push_back(counted(count, kind));
  return sim::join(parts, ", ");
}

void add_unused_row(Table& rows, const Report& report, const std::set<std::string>& left_out) {
  std::vector<std::string> names = report.unused;
  std::erase_if(names, [&](const std::string& name) { return left_out.contains(name); });
  if (!names.empty()) rows.push_back({"no effect:", sim::join(names, ", ")});
}

std::vector<std::string> version_row() {
  return {"version:",
          fmt::format("walsim {}, following PostgreSQL {}", version(), model::kPostgresCommit)};
}

std::vector<std::string> version_row(const Report& report) {
  const auto& platform = report.scenario.experiment.platform;
  if (!platform) return version_row();
  return {"version:", fmt::format("walsim {}, running {}, build {}", version(),
                                  platform->build.version, platform->build.hash)};
}

std::string violation_figures(const Report& report) {
  if (!report.trace->is_recorded()) return "a run too long for the budget";
  std::string text = counted(report.trace->steps.size(), "step");
  if (report.shortest)
    text += *report.shortest ? ", the fewest possible" : ", perhaps not the fewest";
  return text;
}

}  // namespace

Style style_of(Verdict verdict) {
  if (verdict == Verdict::violated) return Style::bad;
  return exit_code(verdict) == ExitCode::success ? Style::good : Style::doubtful;
}

std::string effort(const Report& report) {
  if (report.states == sim::kCountless) return "more than 10^38 states";
  if (report.states)
    return (report.is_count_exact ? "" : "at most ") + counted(*report.states, "state");
  return report.runs ? counted(*report.runs, "run") : "1 schedule";
}

std::string headline(const Report& report) {
  const std::string time = time_text(report.seconds);
  const auto say = [&](std::string_view words) { return styled(style_of(report.verdict), words); };
  switch (report.verdict) {
    case Verdict::violated:
    case Verdict::reached:
      return fmt::format("{} in {} ({})",
                         say(sim::outcome_text(report.failure()->violation.property)),
                         violation_figures(report), time);
    case Verdict::holds:
      if (!report.states) return fmt::format("{} on this one schedule", say("holds"));
      return fmt::format("{} in all {}{}{} ({})", say("holds"), report.is_count_exact ? "" : "of ",
                         effort(report),
                         report.merges == Merges::sampled
                             ? styled(Style::doubtful, ", but its merges were only sampled")
                             : "",
                         time);
    case Verdict::nothing_found:
      return fmt::format("{} in {} ({})", say("nothing found"), effort(report), time);
    case Verdict::diverged:
      return fmt::format("{} at step {}", say("diverged"), report.diverged_at.value_or(0));
    case Verdict::incomplete:
    case Verdict::vacuous:
      break;
  }
  return fmt::format("{} after {} ({})", say(verdict_name(report.verdict)), effort(report), time);
}

std::string bounds_text(const Report& report, const std::set<std::string>& left_out) {
  const sim::Experiment& experiment = report.scenario.experiment;
  Table rows;
  if (!report.scenario.sought()) {
    rows.push_back({"properties:", experiment.properties.empty()
                                       ? "none"
                                       : sim::join(experiment.properties, ", ")});
  }
  if (!experiment.goals.empty()) rows.push_back({"happened:", sim::join(experiment.goals, ", ")});
  // Generated runs need not have the same processes.
  if (!report.runs && !experiment.is_real()) {
    const sim::Overtime overtime;
    sim::System system;
    experiment.build(system);
    rows.push_back({"processes:", processes_text(system)});
  }
  if (!experiment.settings.entries().empty()) {
    rows.push_back({"settings:", settings_text(report.scenario)});
  }
  add_unused_row(rows, report, left_out);
  if (!report.bounds.empty()) rows.push_back({"bounds:", sim::join(report.bounds, "; ")});
  rows.push_back(version_row(report));
  return format_table(rows, 2);
}

std::string version_text() { return format_table({version_row()}, 2); }

std::string replay_hint(const Report& report) {
  if (!report.trace_path) return "";
  const std::optional<std::string>& pg_config = report.scenario.pg_config;
  return fmt::format("  Every step: walsim replay {}{} --steps\n", shell_quoted(*report.trace_path),
                     pg_config ? " --pg-config " + shell_quoted(*pg_config) : "");
}

void ReportPrinter::print(const std::string& title, const Report& report) {
  std::string text = std::exchange(first_, false) ? "" : "\n";
  if (every_step_ && report.trace && report.trace->is_recorded()) {
    cli::print(std::exchange(text, "\n"));
    print_steps(*report.trace);
  }
  text += fmt::format("{}: {}\n", styled(Style::bold, title), headline(report));
  if (!report.reason.empty()) text += wrap("  ", report.reason);
  if (report.failure() != nullptr) {
    text += "\n" + summary_text(*report.trace);
    if (report.trace_path) text += "\n" + replay_hint(report);
  }
  if (report.is_pass() || (report.verdict == Verdict::vacuous && report.scenario.sought())) {
    text += bounds_text(report, listed_);
  } else {
    Table rows;
    add_unused_row(rows, report, listed_);
    rows.push_back(version_row(report));
    text += format_table(rows, 2);
  }
  listed_.insert(report.scenario.ignored.begin(), report.scenario.ignored.end());
  cli::print(text + report.closing);
}

}  // namespace walsim::cli
