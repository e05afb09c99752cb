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

// One scenario in two forms.
struct Contrast {
  // Whether nothing came of this setting, which the model may know by another name.
  [[nodiscard]] bool is_unused(const Assignment& setting, const Report& report) const {
    const auto is_listed = [&](const std::string& name) {
      return std::ranges::count(report.unused, name) > 0;
    };
    return is_listed(setting.name) ||
           std::ranges::all_of(
               changes_between(unpatched.experiment.settings, patched.experiment.settings),
               [&](const auto& change) { return is_listed(change.first); });
  }

  Scenario patched;
  Scenario unpatched;
  Assignments patch;  // as far as the scenario has it
};

class ModelReviewer {
 public:
  ModelReviewer(Review& review, Assignments context, const Arguments& arguments, double seconds)
      : review_(review), context_(std::move(context)), arguments_(arguments), seconds_(seconds) {}

  void try_in(const Scenario& base, const Assignments& patch, std::string progress) {
    progress_ = std::move(progress);
    std::optional<Contrast> contrast;
    try {
      contrast = contrast_in(base, patch);
    } catch (const sim::InputError& error) {
      unfit.emplace_back(base.name, error.what());
    }
    if (!contrast) return;
    std::vector<RunPair> pairs = compare(*contrast);
    const Report& last = pairs.back().patched;
    Assignments used = contrast->patch;
    const std::size_t idle = std::erase_if(
        used, [&](const Assignment& each) { return contrast->is_unused(each, last); });
    if (used.empty() && !pairs.back().is_undecided()) return;
    if (idle > 0 && last.verdict == Verdict::vacuous) return try_in(base, used, progress_);
    if (note_shortfall(pairs.back()) || last.is_pass() || pairs.back().blames_patch()) {
      for (const Assignment& each : used) accounted_for.insert(each.name);
    }
    std::ranges::move(pairs, std::back_inserter(review_.pairs));
  }

  std::set<std::string> accounted_for;  // the patch's settings that have a verdict or a shortfall
  std::vector<std::pair<std::string, std::string>> unfit;  // scenarios that refuse them, and why

 private:
  // Nothing if the patch changes no setting there. Throws InputError if it does not fit.
  [[nodiscard]] std::optional<Contrast> contrast_in(const Scenario& base, Assignments patch) const {
    const auto is_foreign = [&](const Assignment& each) { return !has_setting(base, each); };
    Assignments all = context_;
    std::erase_if(all, is_foreign);
    std::erase_if(patch, is_foreign);
    const Scenario plain = variant_with(base, all, arguments_).scenario;
    all.insert(all.end(), patch.begin(), patch.end());
    Contrast contrast{variant_with(base, all, arguments_).scenario, plain, patch};
    const Assignments undo = undoing(patch, contrast.patched);
    if (undo.empty() && names_a_patch(patch.front().name)) return std::nullopt;
    contrast.unpatched.apply(undo);
    if (!sim::is_valid(contrast.unpatched.experiment)) contrast.unpatched = plain;
    if (changes_between(contrast.unpatched.experiment.settings,
                        contrast.patched.experiment.settings)
            .empty())
      return std::nullopt;
    contrast.unpatched.choices = {};
    contrast.patched.choices.wants_other_scenarios = false;
    return contrast;
  }

  // A property that fails anyway would hide the others, so they are then checked without it.
  std::vector<RunPair> compare(Contrast contrast) {
    std::vector<RunPair> pairs;
    sim::Experiment& unpatched = contrast.unpatched.experiment;
    for (std::vector<std::string>& left = contrast.patched.experiment.properties; !left.empty();) {
      RunPair& pair = pairs.emplace_back(RunPair{run(contrast.patched)});
      const sim::Failure* failure = pair.patched.failure();
      const bool never_ran = std::ranges::all_of(contrast.patch, [&](const Assignment& each) {
        return contrast.is_unused(each, pair.patched);
      });
      if (failure == nullptr && (never_ran || pair.patched.verdict == Verdict::incomplete)) break;
      unpatched.properties = failure != nullptr ? std::vector{failure->violation.property} : left;
      // What must happen may be the very thing that the patch brings.
      if (pair.patched.verdict != Verdict::vacuous) unpatched.goals.clear();
      pair.unpatched = run(contrast.unpatched);
      if (!pair.fails_anyway()) break;
      std::erase(left, failure->violation.property);
    }
    return pairs;
  }

  Report run(const Scenario& scenario) {
    sim::SearchOptions options = search_options(arguments_);
    options.max_seconds =
        in_whole_milliseconds((seconds_ - stopwatch_.seconds()) * kShareOfOneSearch);
    const sim::Allowance allowance(options.limits());
    const std::string title = scenario.name + progress_;
    line_.show(title);
    if (!scenario.is_meant_for_fuzz()) return check(scenario, options, title);
    return fuzz(
        scenario,
        {{.runs = kRunsInReview, .threads = options.threads, .limits = options.limits()}, 1},
        title);
  }

  // True if there is one.
  bool note_shortfall(const RunPair& pair) {
    const Report& report = pair.patched;
    const std::string why = fmt::format("{}: {}", report.scenario.name, report.reason);
    if (pair.is_undecided()) {
      review_.fall_short(
          Verdict::incomplete,
          fmt::format("whether {} fails {} without the patch too: {}", report.scenario.name,
                      report.failure()->violation.property, pair.unpatched->reason));
      return true;
    }
    if (report.verdict != Verdict::vacuous && report.verdict != Verdict::incomplete) return false;
    const bool is_vacuous_anyway =
        report.verdict == Verdict::vacuous && pair.unpatched->verdict == Verdict::vacuous;
    is_vacuous_anyway ? review_.not_searched.push_back(why)
                      : review_.fall_short(report.verdict, why);
    return !is_vacuous_anyway;
  }

  Review& review_;
  Assignments context_;
  const Arguments& arguments_;
  double seconds_;
  Stopwatch stopwatch_;
  ProgressLine line_;
  std::string progress_;
};

// Throws what the first scenario says against a setting, if all say something.
void refuse_if_nobody_takes(const Assignment& setting, const std::vector<Scenario>& scenarios) {
  std::string complaint;
  for (Scenario scenario : scenarios) {
    try {
      return scenario.apply({setting});
    } catch (const sim::InputError& error) {
      if (complaint.empty() || has_setting(scenario, setting)) complaint = error.what();
    }
  }
  throw sim::InputError(complaint);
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
  ModelReviewer reviewer(review, context, arguments, seconds);
  for (std::size_t i = 0; i < scenarios.size(); ++i) {
    if (interrupted())
      return review.fall_short(Verdict::incomplete, "the other scenarios: interrupted");
    reviewer.try_in(scenarios[i], patch, fmt::format(", {} of {}", i + 1, scenarios.size()));
  }
  if (!reviewer.unfit.empty()) {
    const std::string& cause = reviewer.unfit.front().second;
    if (reviewer.unfit.size() == scenarios.size()) throw sim::InputError(cause);
    std::vector<std::string> names;
    for (const auto& [name, why] : reviewer.unfit) names.push_back(name);
    review.not_searched.push_back(
        fmt::format("{}, as the settings do not fit ({})", sim::join(names, ", "), cause));
  }
  for (const Assignment& each : patch) {
    if (reviewer.accounted_for.contains(each.name)) continue;
    review.fall_short(Verdict::vacuous,
                      each.text() + ", as no scenario both runs it and can judge it");
  }
}

}  // namespace walsim::cli
