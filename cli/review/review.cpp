#include "cli/review/review.hpp"

#include <algorithm>
#include <cmath>

#include "cli/program.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::cli {
namespace {

using sim::JsonObject;

void add_lines(JsonObject& object, const BuildReview& review) {
  std::vector<JsonObject> lines;
  for (std::size_t i = 0; review.focus.knows_lines && i < review.focus.lines.size(); ++i) {
    const real::ChangedLine& line = review.focus.lines[i];
    lines.push_back(JsonObject()
                        .add("file", line.file)
                        .add("line", line.number)
                        .add("function", line.function)
                        .add("text", line.text)
                        .add("runs", review.runs_by_line[i]));
  }
  const auto if_known = [&](std::size_t count) {
    return review.focus.knows_lines ? std::optional(count) : std::nullopt;
  };
  object.add("server", to_json(review.build))
      .add("baseline", review.baseline ? to_json(*review.baseline) : sim::Json{"null"})
      .add("lines_changed", if_known(lines.size()))
      .add("lines_run", if_known(lines.size() - review.idle_lines()))
      .add("lines", lines);
}

}  // namespace

void Review::fall_short(Verdict verdict, std::string why) {
  if (!shortfall || exit_code(verdict) > exit_code(*shortfall)) shortfall = verdict;
  not_searched.push_back(std::move(why));
}

void Review::put_failures_first() {
  std::ranges::stable_sort(pairs, {}, [](const RunPair& pair) {
    if (!pair.blames_patch()) return std::tuple(2, false, std::size_t{0});
    const Report& report = pair.patched;
    return std::tuple(pair.is_real() ? 0 : 1, report.runs.has_value(), report.trace->steps.size());
  });
}

Verdict Review::verdict() const {
  if (std::ranges::any_of(pairs, &RunPair::blames_patch)) return Verdict::violated;
  if (shortfall) return *shortfall;
  const auto is_sampled = [](const RunPair& pair) { return pair.patched.runs.has_value(); };
  return std::ranges::any_of(pairs, is_sampled) ? Verdict::nothing_found : Verdict::holds;
}

JsonObject Review::json() const {
  std::vector<JsonObject> changed;
  for (const ChangedFunction& function : functions) {
    changed.push_back(JsonObject()
                          .add("name", function.name)
                          .add("file", function.file)
                          .add("modelled", function.is_modelled)
                          .add("scenarios", function.scenarios));
  }
  std::vector<JsonObject> runs;
  for (const RunPair& pair : pairs) {
    runs.push_back(
        pair.patched.json().add("patched", true).add("fails_anyway", pair.fails_anyway()));
    if (pair.unpatched) runs.push_back(pair.unpatched->json().add("patched", false));
  }
  JsonObject object;
  object.add("verdict", verdict_name(verdict())).add("functions", changed);
  if (build) add_lines(object, *build);
  return object.add("not_searched", not_searched)
      .add("seconds", std::round(seconds * 1e6) / 1e6)
      .add("version", version())
      .add("runs", runs);
}

double in_whole_milliseconds(double seconds) {
  return std::ceil(std::max(seconds, 0.0) * 1e3) / 1e3;
}

}  // namespace walsim::cli
