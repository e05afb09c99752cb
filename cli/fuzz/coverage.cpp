#include "cli/fuzz/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"

namespace walsim::cli {
namespace {

constexpr std::size_t kRarestShown = 4;

// Rarest first.
using Counts = std::vector<std::pair<std::uint64_t, std::string>>;

Counts tallied(const std::vector<std::string>& names, const std::vector<std::uint64_t>& times) {
  std::map<std::string, std::uint64_t> by_name;
  for (std::size_t i = 0; i < names.size(); ++i) by_name[names[i]] += times[i];
  Counts counts;
  for (const auto& [name, count] : by_name) counts.emplace_back(count, name);
  std::sort(counts.begin(), counts.end());
  return counts;
}

bool is_of_real_runs(const sim::Coverage& coverage) { return !coverage.counts.empty(); }

Counts event_counts(const sim::Coverage& coverage, const std::vector<std::string>& goals) {
  return tallied(goals, is_of_real_runs(coverage) ? coverage.counts : coverage.goals);
}

Counts function_counts(const sim::Coverage& coverage) {
  if (is_of_real_runs(coverage)) return {};
  std::vector<std::string> names;
  for (const sim::FunctionBase* function : sim::FunctionBase::all()) {
    names.emplace_back(function->name());
  }
  return tallied(names, coverage.calls);
}

void add_row(Table& rows, std::string heading, const Counts& counts, bool reached) {
  std::vector<std::string> parts;
  for (const auto& [count, name] : counts) {
    if ((count > 0) != reached) continue;
    parts.push_back(reached ? fmt::format("{}={}", name, grouped(count)) : name);
  }
  if (!parts.empty()) rows.push_back({std::move(heading), sim::join(parts, " ")});
}

// Most of those that were never called belong to other models, so only the JSON has them.
std::string calls_text(Counts functions) {
  std::erase_if(functions, [](const auto& each) { return each.first == 0; });
  std::string text = counted(functions.size(), "function") + ", which --json lists";
  functions.resize(std::min(functions.size(), kRarestShown));
  if (!functions.empty()) text += "; least often";
  for (const auto& [count, name] : functions) text += fmt::format(" {}={}", name, grouped(count));
  return text;
}

sim::JsonObject counts_json(const Counts& counts) {
  sim::JsonObject object;
  for (const auto& [count, name] : counts) object.add(name, count);
  return object;
}

}  // namespace

std::string coverage_text(const sim::Coverage& coverage, const std::vector<std::string>& goals) {
  const Counts events = event_counts(coverage, goals);
  const Counts functions = function_counts(coverage);
  Table rows = {
      {"in all:", fmt::format("{} in {}, of which {} went the same way when run again",
                              counted(coverage.steps, "step"), counted(coverage.runs, "run"),
                              grouped(coverage.repeated))}};
  if (is_of_real_runs(coverage)) rows.push_back({"digest:", coverage.events.text()});
  if (coverage.guided > 0) {
    rows.push_back({"guided:", counted(coverage.guided, "run") + " built on earlier ones"});
  }
  add_row(rows, "never happened:", events, false);
  add_row(rows, "happened:", events, true);
  if (!functions.empty()) rows.push_back({"called:", calls_text(functions)});
  return format_table(rows, 2);
}

sim::Json coverage_json(const sim::Coverage& coverage, const std::vector<std::string>& goals) {
  sim::JsonObject object;
  object.add("steps", coverage.steps)
      .add("runs_cut_short", coverage.cut_short)
      .add("runs_repeated", coverage.repeated)
      .add("runs_guided", coverage.guided)
      .add("events", counts_json(event_counts(coverage, goals)))
      .add("functions", counts_json(function_counts(coverage)));
  return to_json(object);
}

}  // namespace walsim::cli
