#include "cli/run/report.hpp"

#include <array>
#include <cmath>

#include "cli/output/figures.hpp"
#include "cli/program.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::cli {
namespace {

struct Meaning {
  std::string_view name;
  ExitCode code;
};

// By Verdict.
constexpr std::array<Meaning, 6> kMeanings = {{
    {"holds", ExitCode::success},
    {"violated", ExitCode::violated},
    {"nothing-found", ExitCode::success},
    {"incomplete", ExitCode::incomplete},
    {"vacuous", ExitCode::mismatch},
    {"diverged", ExitCode::mismatch},
}};

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  return kMeanings.at(static_cast<std::size_t>(verdict)).name;
}

ExitCode exit_code(Verdict verdict) { return kMeanings.at(static_cast<std::size_t>(verdict)).code; }

const sim::Failure* Report::failure() const {
  return verdict == Verdict::violated ? &*trace->failure : nullptr;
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

sim::JsonObject Report::json() const {
  const sim::Json null{"null"};
  const sim::Failure* failed = failure();
  sim::JsonObject object;
  object.add("scenario", scenario.name)
      .add("verdict", verdict_name(verdict))
      .add("property", failed != nullptr ? sim::to_json(failed->violation.property) : null)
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
