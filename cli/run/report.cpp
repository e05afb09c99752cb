#include "cli/run/report.hpp"

#include <array>
#include <cmath>

#include "cli/output/figures.hpp"
#include "cli/program.hpp"
#include "sim/config/sought.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::cli {
namespace {

struct Meaning {
  std::string_view name;
  ExitCode code;
};

// By Verdict.
constexpr std::array<Meaning, 7> kMeanings = {{
    {"holds", ExitCode::success},
    {"violated", ExitCode::violated},
    {"nothing-found", ExitCode::success},
    {"incomplete", ExitCode::incomplete},
    {"vacuous", ExitCode::mismatch},
    {"diverged", ExitCode::mismatch},
    {"reached", ExitCode::success},
}};

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  return kMeanings.at(static_cast<std::size_t>(verdict)).name;
}

ExitCode exit_code(Verdict verdict) { return kMeanings.at(static_cast<std::size_t>(verdict)).code; }

Verdict verdict_on(const sim::Violation& violation) {
  return sim::is_sought(violation.property) ? Verdict::reached : Verdict::violated;
}

const sim::Failure* Report::failure() const {
  return verdict == Verdict::violated || verdict == Verdict::reached ? &*trace->failure : nullptr;
}

bool Report::is_pass() const {
  return verdict == Verdict::holds || verdict == Verdict::nothing_found;
}

void Report::note_no_violation() {
  const std::optional<std::string> sought = scenario.sought();
  verdict = sought ? Verdict::vacuous : Verdict::holds;
  if (sought) reason = sim::sought_text(*sought) + " is never reached";
}

void Report::note_merges(const sim::SearchResult& result) {
  const std::vector<std::string> doubts = result.doubts.value_or(
      std::vector<std::string>{"the budget ran out before the merges were proved"});
  merges = doubts.empty() ? Merges::proved : Merges::sampled;
  bounds.insert(bounds.end(), doubts.begin(), doubts.end());
}

sim::JsonObject settings_json(const sim::Settings& settings) {
  sim::JsonObject object;
  for (const auto& [name, entry] : settings.entries()) object.add(name, entry.value);
  return object;
}

sim::JsonObject saved_json(const sim::Trace& saved, const std::string& reason) {
  sim::JsonObject settings;
  for (const auto& [name, value] : saved.settings) settings.add(name, value);
  const sim::Json null{"null"};
  return sim::JsonObject()
      .add("scenario", saved.scenario)
      .add("verdict", verdict_name(Verdict::diverged))
      .add("property", saved.failure ? sim::to_json(saved.failure->violation.property) : null)
      .add("message", saved.failure ? sim::to_json(sim::full_message(*saved.failure)) : null)
      .add("reason", reason)
      .add("steps", saved.steps.size())
      .add("version", version())
      .add("properties", saved.properties)
      .add("settings", settings);
}

sim::JsonObject Report::json() const {
  const sim::Json null{"null"};
  const sim::Failure* failed = failure();
  sim::JsonObject object;
  object.add("scenario", scenario.name)
      .add("verdict", verdict_name(verdict))
      .add("property",
           verdict == Verdict::violated ? sim::to_json(failed->violation.property) : null)
      .add("message", failed != nullptr ? sim::to_json(sim::full_message(*failed)) : null)
      .add("reason", reason.empty() ? null : sim::to_json(reason))
      .add("trace", trace_path)
      .add("steps", trace_path || failed != nullptr ? sim::to_json(trace->steps.size()) : null)
      .add("states", states ? sim::Json{digits(*states)} : null)
      .add("states_exact", states ? sim::to_json(is_count_exact) : null)
      .add("shortest", shortest)
      .add("merges", merges ? sim::to_json(merges == Merges::proved ? "proved" : "sampled") : null)
      .add("unused", unused)
      .add("runs", runs)
      .add("seed", seed)
      .add("diverged_at", diverged_at)
      .add("seconds", std::round(seconds * 1e6) / 1e6)
      .add("version", version())
      .add("properties", scenario.experiment.properties)
      .add("bounds", bounds)
      .add("settings", settings_json(scenario.experiment.settings));
  if (scenario.experiment.platform)
    object.add("server", to_json(scenario.experiment.platform->build));
  for (const auto& [key, value] : more_json) object.add(key, value);
  return object;
}

}  // namespace walsim::cli
