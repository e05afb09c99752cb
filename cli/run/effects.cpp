#include "cli/run/effects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/input/built_in.hpp"
#include "properties/generators/plans.hpp"
#include "sim/fuzz/batch.hpp"
#include "sim/process/obligation.hpp"

namespace walsim::cli {
namespace {

// For each scenario that might reach a patch.
constexpr std::uint64_t kTrialRuns = 32;
constexpr std::uint64_t kTrialSteps = 4000;

bool has_patch(const sim::System& system, const sim::Patch& patch) {
  return std::ranges::count(system.patches(), key_of(patch), sim::key_of) > 0;
}

std::vector<sim::Patch> patches_not_in(const sim::System& other, const sim::System& system) {
  std::vector<sim::Patch> patches;
  for (const sim::Patch& patch : system.patches()) {
    if (patch.must_run && !has_patch(other, patch)) patches.push_back(patch);
  }
  return patches;
}

// The limits are judged beside the steps, so no comparison of steps shows them.
std::vector<std::uint64_t> step_limits(const sim::System& system) {
  std::vector<std::uint64_t> limits;
  if (const auto* liveness = system.find<sim::Liveness>()) {
    for (const sim::Obligation& each : liveness->obligations) limits.push_back(each.limit);
  }
  return limits;
}

std::string names_of(const std::vector<sim::Patch>& patches) {
  std::vector<std::string> names;
  for (const sim::Patch& patch : patches) names.push_back(patch.name);
  return sim::join(names, " and ");
}

bool is_yes(std::uint64_t answer) { return answer != 0; }

std::vector<sim::Patch> those_not_run(const std::vector<sim::Patch>& patches,
                                      std::span<const std::uint64_t> answers) {
  std::vector<sim::Patch> idle;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    if (!is_yes(answers[i])) idle.push_back(patches[i]);
  }
  return idle;
}

// Whether some random runs of a scenario give any of the questions a yes.
bool reaches(const std::string& scenario, const sim::Changes& changes,
             const sim::Inquiry& inquiry) {
  sim::Cases cases{.base = load_scenario(scenario).experiment,
                   .draw_plan = properties::draw_plan,
                   .most_steps = kTrialSteps,
                   .inquiry = inquiry};
  cases.base.properties.clear();
  cases.base.goals.clear();
  cases.base = cases.base.with(changes);
  sim::Coverage covered(0, inquiry.size());
  const auto is_reached = [&] { return std::ranges::any_of(covered.answers, is_yes); };
  sim::run_batch(cases, {0, kTrialRuns}, covered, [&](std::uint64_t) { return !is_reached(); });
  return is_reached();
}

}  // namespace

ChoiceEffects::ChoiceEffects(const Scenario& scenario) {
  const sim::Experiment& experiment = scenario.experiment;
  if (experiment.is_real()) return;
  sim::System system;
  experiment.build(system);
  for (const Choices::Fault& bug : scenario.choices.bugs) {
    add({bug.id, "the bug " + bug.id, true, bug.apply, bug.undo, {}, 0, bug.home}, experiment,
        system);
  }
  for (const auto& [name, before] : scenario.choices.settings) {
    const auto& [setting, value] = experiment.settings.entries().at(name);
    if (setting->role == sim::Role::simplification) continue;
    const std::string text = sim::setting_text(value);
    const bool is_patch =
        setting->role == sim::Role::patch && value != setting->type.parse(setting->default_text);
    add({name, name + "=" + text, is_patch, {{name, text}}, {{name, before}}}, experiment, system);
  }
  if (std::ranges::none_of(system.patches(), &sim::Patch::must_run)) return;

  // What no setting switches on comes with the program.
  const auto plain = sim::try_building(sim::Experiment(experiment.model->name));
  std::map<std::string, std::vector<sim::Patch>> by_author;
  for (const sim::Patch& patch : system.patches()) {
    if (plain && patch.must_run && has_patch(*plain, patch)) {
      by_author[patch.author].push_back(patch);
    }
  }
  for (auto& [author, patches] : by_author) {
    const std::string name = author.empty() ? experiment.model->name : author;
    ask_about({.name = name, .text = name, .is_patch = true, .patches = std::move(patches)});
  }
}

void ChoiceEffects::add(Choice choice, const sim::Experiment& experiment,
                        const sim::System& system) {
  const auto changes_nothing = [&](const auto& change) {
    return sim::setting_text(experiment.settings.entries().at(change.first).value) == change.second;
  };
  if (std::ranges::all_of(choice.undo, changes_nothing)) return;
  const auto without = sim::try_building(experiment.with(choice.undo));
  if (!without) return;
  choice.patches = patches_not_in(*without, system);
  choice.is_patch |= !choice.patches.empty();
  if (choice.patches.empty() && step_limits(*without) != step_limits(system)) return;
  ask_about(std::move(choice));
}

void ChoiceEffects::ask_about(Choice choice) {
  choice.first_question = inquiry_.size();
  for (const sim::Patch& patch : choice.patches) inquiry_.emplace_back(key_of(patch));
  if (choice.patches.empty()) inquiry_.emplace_back(choice.undo);
  choices_.push_back(std::move(choice));
}

std::string ChoiceEffects::where_it_runs(const Choice& choice, const std::string& here) {
  ChoiceEffects one;
  one.ask_about(choice);
  std::vector<std::string> names;
  if (!choice.home.empty() && choice.home != here) names.push_back(choice.home);
  const std::string cut_short = sim::why_cut_short([&] {
    for (const std::string& name : sim::Registry<ScenarioFile>::names()) {
      if (name == choice.home) continue;
      try {
        if (reaches(name, choice.apply, one.inquiry_)) names.push_back(name);
      } catch (const sim::InputError&) {
        // It has no such setting, or not with that value.
      } catch (const sim::ModelError&) {
        // Checking that scenario will say what is wrong.
      }
    }
  });
  if (!names.empty()) return "Scenarios that reach it: " + sim::join(names, ", ");
  return cut_short.empty() ? "No built-in scenario reached it in a few random runs"
                           : "Other scenarios were not tried: " + cut_short;
}

void ChoiceEffects::judge(Report& report, const sim::Answers& answers) const {
  const Scenario& scenario = report.scenario;
  report.unused.assign(scenario.ignored.begin(), scenario.ignored.end());
  report.bounds.insert(report.bounds.end(), scenario.caveats.begin(), scenario.caveats.end());
  if (report.verdict == Verdict::incomplete || answers.size() != inquiry_.size()) return;
  std::vector<std::string> reasons;
  for (const Choice& choice : choices_) {
    const std::vector<sim::Patch> idle =
        those_not_run(choice.patches, std::span(answers).subspan(choice.first_question));
    const bool had_effect = choice.patches.empty() ? is_yes(answers[choice.first_question])
                                                   : idle.size() < choice.patches.size();
    if (!had_effect) report.unused.push_back(choice.name);
    for (const sim::Patch& patch : idle) {
      if (!patch.listed_as.empty()) report.unused.emplace_back(patch.listed_as);
    }
    if (had_effect && !idle.empty()) report.bounds.push_back(names_of(idle) + " never ran");
    if (had_effect || !choice.is_patch || !report.is_pass()) continue;
    reasons.push_back(fmt::format(
        "{} {}. {}", choice.text,
        idle.empty() ? "never came into play" : "was not checked: " + names_of(idle) + " never ran",
        scenario.choices.wants_other_scenarios ? where_it_runs(choice, scenario.name) : ""));
  }
  if (reasons.empty()) return;
  report.verdict = Verdict::vacuous;
  report.reason = sim::join(reasons, ". ");
  report.worst_cases.clear();
}

}  // namespace walsim::cli
