#include "cli/review/in_model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/fuzz/fuzzer.hpp"
#include "cli/input/built_in.hpp"
#include "cli/input/choices.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "cli/run/checker.hpp"
#include "cli/run/sweep.hpp"
#include "cli/signals.hpp"
#include "model/patches/patch.hpp"
#include "model/systems/guc/guc.hpp"

namespace walsim::cli {
namespace {

// For a scenario that leaves its workload to be drawn.
constexpr std::uint64_t kRunsInReview = 1000;

// Of the time that is left, for one search.
constexpr double kShareOfOneSearch = 0.25;

using Assignments = std::vector<Assignment>;

bool has_setting(const Scenario& scenario, const Assignment& each) {
  return scenario.experiment.settings.has(each.name) || model::is_postgres_setting(each.name);
}

// The textbook examples have settings of the same names.
std::vector<Scenario> scenarios_of_postgres() {
  std::vector<Scenario> all;
  for (const ScenarioFile& file : sim::Registry<ScenarioFile>::all()) {
    Scenario scenario = load_scenario(file.name);
    const sim::Model& model = *scenario.experiment.model;
    if (model.validate ||
        (file.comes_with_walsim && std::ranges::count(model.setting_groups, "server") == 0))
      continue;
    all.push_back(std::move(scenario));
  }
  return all;
}

// PostgreSQL as it is, even where the scenario has another version of the same patch.
Assignments undoing(const Assignments& patch, const Scenario& patched) {
  Assignments undo;
  for (const Assignment& each : patch) {
    const auto entry = patched.experiment.settings.entries().find(each.name);
    if (entry == patched.experiment.settings.entries().end() || !names_a_patch(each.name)) continue;
    const sim::Setting& setting = *entry->second.setting;
    if (setting.type.parse(setting.default_text) != entry->second.value)
      undo.push_back({each.name, setting.default_text, each.place});
  }
  return undo;
}

class ModelReviewer {
 public:
  ModelReviewer(Review& review, const Arguments& arguments, double seconds)
      : review_(review), arguments_(arguments), seconds_(seconds) {}

  // Throws InputError if the scenario does not take the settings.
  void try_in(const Scenario& base, Assignments patch, Assignments context, std::string progress) {
    progress_ = std::move(progress);
    std::erase_if(patch, [&](const Assignment& each) { return !has_setting(base, each); });
    std::erase_if(context, [&](const Assignment& each) { return !has_setting(base, each); });
    Assignments all = context;
    all.insert(all.end(), patch.begin(), patch.end());
    Scenario patched = variant_with(base, all, arguments_).scenario;
    Scenario unpatched = variant_with(base, context, arguments_).scenario;
    const Assignments undo = undoing(patch, patched);
    if (undo.empty() && names_a_patch(patch.front().name)) return;
    unpatched.apply(undo);
    if (!sim::is_valid(unpatched.experiment))
      unpatched = variant_with(base, context, arguments_).scenario;
    if (changes_between(unpatched.experiment.settings, patched.experiment.settings).empty()) return;
    unpatched.choices = {};
    patched.choices.wants_other_scenarios = false;

    std::vector<RunPair> pairs = compare(std::move(patched), std::move(unpatched), patch);
    const Report& last = pairs.back().patched;
    const std::size_t idle =
        std::erase_if(patch, [&](const Assignment& each) { return is_unused(each, last); });
    if (patch.empty()) return;
    if (idle > 0 && last.verdict == Verdict::vacuous)
      return try_in(base, patch, context, progress_);
    for (const Assignment& each : patch) has_run.insert(each.name);
    note_shortfall(pairs.back());
    std::ranges::move(pairs, std::back_inserter(review_.pairs));
  }

  std::set<std::string> has_run;  // of the patch's settings

 private:
  static bool is_unused(const Assignment& each, const Report& report) {
    return std::ranges::count(report.unused, each.name) > 0;
  }

  // A property that fails anyway would hide the others, so they are then checked without it.
  std::vector<RunPair> compare(Scenario patched, Scenario unpatched, const Assignments& patch) {
    std::vector<RunPair> pairs;
    for (std::vector<std::string>& left = patched.experiment.properties; !left.empty();) {
      RunPair& pair = pairs.emplace_back(RunPair{run(patched)});
      const sim::Failure* failure = pair.patched.failure();
      const bool never_ran = std::ranges::all_of(
          patch, [&](const Assignment& each) { return is_unused(each, pair.patched); });
      if (failure == nullptr && (never_ran || pair.patched.verdict == Verdict::incomplete)) break;
      unpatched.experiment.properties =
          failure != nullptr ? std::vector{failure->violation.property} : left;
      // What must happen may be the very thing that the patch brings.
      if (pair.patched.verdict != Verdict::vacuous) unpatched.experiment.goals.clear();
      pair.unpatched = run(unpatched);
      if (!pair.fails_anyway()) break;
      std::erase(left, failure->violation.property);
    }
    return pairs;
  }

  Report run(const Scenario& scenario) {
    sim::SearchOptions options = search_options(arguments_);
    options.max_seconds = std::max(0.0, seconds_ - stopwatch_.seconds()) * kShareOfOneSearch;
    const sim::Allowance allowance(options.limits());
    const std::string title = scenario.name + progress_;
    line_.show(title);
    if (!scenario.is_meant_for_fuzz()) return check(scenario, options, title);
    return fuzz(
        scenario,
        {{.runs = kRunsInReview, .threads = options.threads, .limits = options.limits()}, 1},
        title);
  }

  void note_shortfall(const RunPair& pair) {
    const Report& report = pair.patched;
    const std::string why = fmt::format("{}: {}", report.scenario.name, report.reason);
    if (report.verdict == Verdict::vacuous && pair.unpatched->verdict == Verdict::vacuous) {
      review_.not_searched.push_back(why);
    } else if (report.verdict == Verdict::vacuous || report.verdict == Verdict::incomplete) {
      review_.fall_short(report.verdict, why);
    }
  }

  Review& review_;
  const Arguments& arguments_;
  double seconds_;
  Stopwatch stopwatch_;
  ProgressLine line_;
  std::string progress_;
};

// Throws what the first scenario says against a setting, if all say something.
void refuse_if_nobody_takes(const Assignment& setting, const std::vector<Scenario>& scenarios) {
  std::optional<sim::InputError> complaint;
  for (Scenario scenario : scenarios) {
    try {
      return scenario.apply({setting});
    } catch (const sim::InputError& error) {
      if (!complaint || has_setting(scenario, setting)) complaint = error;
    }
  }
  throw complaint.value();
}

}  // namespace

bool names_a_patch(const std::string& setting) {
  const auto is_its = [&](const model::Patch& patch) {
    return patch.counts != model::Counts::always &&
           std::ranges::count(patch.settings, setting, &sim::Setting::name) > 0;
  };
  return setting.starts_with("my") ||
         std::ranges::any_of(sim::Registry<model::Patch>::all(), is_its);
}

void review_in_model(Review& review, const Assignments& patch, const Assignments& context,
                     const Arguments& arguments, double seconds) {
  std::vector<Scenario> scenarios = scenarios_of_postgres();
  for (const Assignments* list : {&patch, &context}) {
    for (const Assignment& each : *list) refuse_if_nobody_takes(each, scenarios);
  }
  std::erase_if(scenarios, [&](const Scenario& scenario) {
    return std::ranges::none_of(
        patch, [&](const Assignment& each) { return has_setting(scenario, each); });
  });
  warn(fmt::format("checking {} scenarios of the model with {}", scenarios.size(),
                   review.model_patch));
  ModelReviewer reviewer(review, arguments, seconds);
  std::vector<std::string> unfit;
  std::string first_cause;
  for (std::size_t i = 0; i < scenarios.size(); ++i) {
    if (interrupted())
      return review.fall_short(Verdict::incomplete, "the other scenarios: interrupted");
    try {
      reviewer.try_in(scenarios[i], patch, context,
                      fmt::format(", {} of {}", i + 1, scenarios.size()));
    } catch (const sim::InputError& error) {
      if (unfit.empty()) first_cause = error.what();
      unfit.push_back(scenarios[i].name);
    }
  }
  if (unfit.size() == scenarios.size()) throw sim::InputError(first_cause);
  if (!unfit.empty()) {
    review.not_searched.push_back(
        fmt::format("{}, as the settings do not fit ({})", sim::join(unfit, ", "), first_cause));
  }
  for (const Assignment& each : patch) {
    if (reviewer.has_run.contains(each.name)) continue;
    review.fall_short(Verdict::vacuous, fmt::format("{}={}, which changes nothing in any scenario",
                                                    each.name, each.value));
  }
}

}  // namespace walsim::cli
