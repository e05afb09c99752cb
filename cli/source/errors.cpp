#include "cli/source/errors.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/confirm/finding.hpp"
#include "cli/input/built_in.hpp"
#include "cli/output/terminal.hpp"
#include "cli/source/reach.hpp"
#include "sim/config/sought.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::cli {
namespace {

// The one with which the run ends, or else the last such on its way. Empty if there is none.
std::string error_in(const sim::Trace& trace, std::string_view typed) {
  std::string found;
  for (const sim::TraceStep& step : trace.steps) {
    for (const sim::Effect& effect : step.effects) {
      const bool is_logged = effect.name == sim::kErrorNote || effect.value.starts_with("LOG:");
      if (is_logged && sim::is_quoted_by(effect.value, typed)) found = effect.value;
    }
  }
  return sim::is_quoted_by(trace.failure->error, typed) ? trace.failure->error : found;
}

// The longest that fits, as one bug's ID may begin with another's.
template <class File>
std::string owner_of(const TraceFile& trace) {
  std::string owner;
  for (const File& file : sim::Registry<File>::all()) {
    if (trace.name.starts_with(file.name) && file.name.size() > owner.size()) owner = file.name;
  }
  return owner;
}

}  // namespace

std::vector<ErrorSource> sources_of_error(std::string_view typed) {
  std::vector<ErrorSource> sources;
  const auto add = [&](ErrorSource source) {
    const auto is_same = [&](const ErrorSource& each) {
      return each.kind == source.kind && each.name == source.name;
    };
    if (std::ranges::none_of(sources, is_same)) sources.push_back(std::move(source));
  };
  const auto add_finding = [&](const std::string& id, const std::string& error) {
    add({FindingFile::kind, id, error, "walsim confirm " + id});
  };
  const std::string reach = "--reach " + shell_quoted(sim::trim(typed));
  for (const Reach& scenario : measure_reach()) {
    const auto error = std::ranges::find_if(
        scenario.errors, [&](const std::string& each) { return sim::is_quoted_by(each, typed); });
    if (error == scenario.errors.end() || scenario.is_for_fuzz) continue;
    add({ScenarioFile::kind, scenario.scenario, *error,
         fmt::format("walsim check {} {}", scenario.scenario, reach)});
  }
  for (const TraceFile& file : sim::Registry<TraceFile>::all()) {
    const sim::Trace trace = sim::read_trace(file.text);
    const std::string error = error_in(trace, typed);
    if (error.empty()) continue;
    if (trace.build) {
      add_finding(owner_of<FindingFile>(file), error);
      continue;
    }
    const std::string bug = owner_of<BugFile>(file);
    add({BugFile::kind, bug, error, "walsim bugs " + bug});
    if (file.name != bug) continue;
    add({ScenarioFile::kind, trace.scenario, error,
         fmt::format("walsim check {} --bug {} {}", trace.scenario, bug, reach)});
  }
  for (const FindingFile& file : sim::Registry<FindingFile>::all()) {
    const std::string error = load_finding(file.name).sign.error;
    if (sim::is_quoted_by(error, typed)) add_finding(file.name, error);
  }
  std::ranges::stable_sort(sources, {}, &ErrorSource::kind);
  return sources;
}

}  // namespace walsim::cli
