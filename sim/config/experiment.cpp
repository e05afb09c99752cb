#include "sim/config/experiment.hpp"

#include <fmt/core.h>

#include "sim/process/memory/memory.hpp"

namespace walsim::sim {
namespace {

std::vector<std::string> groups_of(const Model& model) {
  std::vector<std::string> groups = model.setting_groups;
  groups.emplace_back(kMemorySettings);
  return groups;
}

}  // namespace

Experiment::Experiment(std::string_view model_name)
    : model(&Registry<Model>::named(model_name)), settings(groups_of(*model)) {}

Experiment Experiment::with(const Changes& changes) const {
  Experiment changed = *this;
  for (const auto& [name, text] : changes) changed.settings.set(name, text);
  return changed;
}

void Experiment::build(System& system) const {
  model->build(system, settings);
  const auto refuse = [&](std::string_view kind, const std::string& name) {
    throw InputError(
        fmt::format("the {} {} does not apply to the model {}", kind, name, model->name));
  };
  for (const std::string& name : properties) {
    if (!Registry<Property>::named(name).attach(system)) refuse(Property::kind, name);
  }
  for (const std::string& name : goals) {
    const Goal& goal = Registry<Goal>::named(name);
    if (!goal.attach(system, system.add_goal(goal.name))) refuse(Goal::kind, name);
  }
  apply_memory_model(system, settings);
}

}  // namespace walsim::sim
