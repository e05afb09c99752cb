#include "cli/input/choices.hpp"

#include <algorithm>

#include "cli/input/built_in.hpp"

namespace walsim::cli {
namespace {

// What it was copied from, or else the model's defaults.
Scenario source_of(const Scenario& scenario) {
  for (const ScenarioFile& file : sim::Registry<ScenarioFile>::all()) {
    if (!file.comes_with_walsim || scenario.question.empty()) continue;
    if (file.name != scenario.name && file.text.find(scenario.question) == std::string::npos)
      continue;
    Scenario source = load_scenario(file.name);
    if (source.question == scenario.question &&
        source.experiment.model == scenario.experiment.model) {
      return source;
    }
  }
  return {scenario.name, "", sim::Experiment(scenario.experiment.model->name)};
}

Choices::Fault fault_of(const Bug& bug, const Scenario& base) {
  Scenario faulty = base;
  switch_on({bug}, faulty);
  const sim::Experiment defaults(base.experiment.model->name);
  Scenario fixed = faulty;
  for (const Assignment& each : bug.faulty) {
    const auto entry = defaults.settings.entries().find(sim::lowercase(each.name));
    if (entry == defaults.settings.entries().end()) continue;
    fixed.experiment.settings.set(entry->first, sim::setting_text(entry->second.value));
  }
  // The fault is what [faulty] sets, though the fix may set more.
  for (const Assignment& each : bug.fixed) {
    if (std::ranges::count(bug.faulty, each.name, &Assignment::name) > 0) fixed.apply({each});
  }
  const sim::Settings& with = faulty.experiment.settings;
  const sim::Settings& without = fixed.experiment.settings;
  return {bug.id, bug.scenario, changes_between(without, with), changes_between(with, without)};
}

}  // namespace

sim::Changes changes_between(const sim::Settings& from, const sim::Settings& to) {
  sim::Changes changes;
  for (const auto& [name, entry] : to.entries()) {
    if (entry.value == from.entries().at(name).value) continue;
    changes.emplace_back(name, sim::setting_text(entry.value));
  }
  return changes;
}

Choices choices_in(const Scenario& chosen, const Scenario& base, const std::vector<Bug>& bugs,
                   const std::vector<Assignment>& assignments) {
  Choices choices;
  for (const Bug& bug : bugs) choices.bugs.push_back(fault_of(bug, base));
  Scenario given = source_of(base);
  switch_on(bugs, given);
  for (auto& [name, value] :
       changes_between(chosen.experiment.settings, given.experiment.settings)) {
    if (!base.choices.implied.contains(name)) choices.settings[name] = value;
  }

  // To ask for what the scenario has anyway is still to ask for it.
  for (const Assignment& each : assignments) {
    const auto entry = chosen.experiment.settings.entries().find(each.name);
    if (entry == chosen.experiment.settings.entries().end()) continue;
    const sim::Setting& setting = *entry->second.setting;
    choices.settings.try_emplace(each.name,
                                 sim::setting_text(setting.type.parse(setting.default_text)));
  }
  return choices;
}

}  // namespace walsim::cli
