// Runs every combination with every seed, side by side, and sums the runs up.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "cli/measure/plan.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "sim/base/threads.hpp"

namespace walsim::cli {
namespace {

constexpr double kSecondsBetweenProgress = 0.1;

struct SeedRun {
  model::Measurement measurement{};
  std::string cut_short{};  // why, if it was
};

// By combination, then by seed.
std::vector<SeedRun> run_all(const Plan& plan, const sim::Limits& limits, unsigned threads) {
  std::vector<SeedRun> runs(plan.combinations.size() * plan.runs);
  std::atomic<std::size_t> next = 0;
  ProgressLine progress;
  Stopwatch since_progress;
  const sim::Allowance for_all({std::nullopt, limits.max_memory_bytes, limits.interrupted});
  sim::in_parallel(std::min<std::size_t>(threads, runs.size()), [&](std::size_t thread) {
    const sim::Allowance::Share share(for_all);
    const auto cancelled = [&] {
      if (thread == 0 && since_progress.seconds() >= kSecondsBetweenProgress) {
        since_progress = {};
        progress.show(fmt::format("run {} of {}", std::min(next.load(), runs.size()), runs.size()));
      }
      sim::check_limits();
      return false;
    };
    for (std::size_t number = next++; number < runs.size(); number = next++) {
      const sim::Allowance for_one({.max_seconds = limits.max_seconds});
      runs[number].cut_short = sim::why_cut_short([&] {
        sim::check_limits();
        runs[number].measurement = plan.study.run({plan.combinations[number / plan.runs].settings,
                                                   plan.seed + number % plan.runs, cancelled});
      });
    }
  });
  return runs;
}

std::vector<Figure> figures_of(std::span<const SeedRun> runs) {
  std::vector<Figure> figures;
  for (const model::Metric& metric : runs.front().measurement.metrics) {
    std::vector<double> values;
    for (const SeedRun& run : runs) {
      for (const model::Metric& other : run.measurement.metrics) {
        if (other.name == metric.name) values.push_back(other.value);
      }
    }
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    double above_least = 0;
    for (const double value : values) above_least += value - *least;
    const double mean = *least + above_least / static_cast<double>(values.size());
    figures.push_back({metric.name, mean, *least, *most});
  }
  return figures;
}

// A run that did not get to its end has no figures that could be compared with another's.
void sum_up(Combination& combination, std::span<const SeedRun> runs, std::uint64_t seed) {
  for (const SeedRun& run : runs) {
    if (!run.cut_short.empty()) {
      combination.code = ExitCode::incomplete;
      combination.error = run.cut_short;
      return;
    }
    if (!run.measurement.error.empty()) {
      combination.code = ExitCode::violated;
      combination.error = fmt::format("with seed {}, {}", seed, run.measurement.error);
      return;
    }
    ++seed;
  }
  combination.figures = figures_of(runs);
}

void compare_with_baseline(const Plan& plan, Combination& combination) {
  sim::Settings settings = combination.settings;
  plan.study.to_baseline(settings);
  const std::optional<std::size_t> place = plan.find(settings);
  if (!place || &plan.combinations[*place] == &combination) return;
  const Figure* before = plan.combinations[*place].figure(plan.study.headline);
  const Figure* after = combination.figure(plan.study.headline);
  if (before == nullptr || after == nullptr || before->mean == 0) return;
  const auto change = [&](double value) { return 100 * value / before->mean - 100; };
  combination.figures.push_back({std::string(model::kChange), change(after->mean),
                                 change(after->least), change(after->most)});
}

}  // namespace

void run_plan(Plan& plan, const Arguments& arguments) {
  const std::vector<SeedRun> runs = run_all(plan, limits_of(arguments), thread_count(arguments));
  for (std::size_t place = 0; place < plan.combinations.size(); ++place) {
    sum_up(plan.combinations[place], std::span(runs).subspan(place * plan.runs, plan.runs),
           plan.seed);
  }
  for (Combination& combination : plan.combinations) compare_with_baseline(plan, combination);
}

}  // namespace walsim::cli
