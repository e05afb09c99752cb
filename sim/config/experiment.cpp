#include "sim/config/experiment.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/config/simplification.hpp"
#include "sim/config/sought.hpp"
#include "sim/process/execution.hpp"
#include "sim/process/memory/memory.hpp"

namespace walsim::sim {
namespace {

SettingValue parse_barrier(std::string_view text) {
  std::vector<std::string> names{std::string(kNoBarrier)};
  for (const Barrier& site : declared_barriers()) names.emplace_back(site.name);
  for (const std::string& name : names) {
    if (lowercase(name) == lowercase(trim(text))) return name;
  }
  const auto is_unrelated = [&](const std::string& name) {
    return lowercase(name).find(lowercase(trim(text))) == std::string::npos;
  };
  if (!std::ranges::all_of(names, is_unrelated)) std::erase_if(names, is_unrelated);
  throw InputError(fmt::format("{} (`check SCENARIO --barriers` lists those that a scenario has)",
                               unknown_name("barrier", text, names)));
}

const Register<SettingGroup> settings_group{
    {std::string(kMemorySettings),
     {
         {std::string(kMemoryModel), "sc", one_of({"sc", "tso", "weak"}),
          "Sequential consistency; store buffers, as on x86; or also stores passing stores and "
          "loads passing loads"},
         {std::string(kWithoutBarrier),
          std::string(kNoBarrier),
          {[] { return "none, or a name from `check SCENARIO --barriers`"; }, parse_barrier},
          "A memory barrier to leave out"},
     }}};

// For a system whose processes all exist. `sc` changes no run.
void apply_memory_model(System& system, const Settings& settings) {
  const std::string& name = settings.text(kMemoryModel);
  if (name == "sc") {
    if (settings.text(kWithoutBarrier) == kNoBarrier) return;
    return system.add_bound("no barrier has any effect (memory_model=sc)");
  }
  const MemoryModel model = name == "tso" ? MemoryModel::tso : MemoryModel::weak;
  system.make<Memory>(system, model, settings.text(kWithoutBarrier));
  system.add_bound(fmt::format("a store buffer holds {} stores", kStoreBufferSize));
  if (model == MemoryModel::weak) {
    system.add_bound(fmt::format("a load is at most {} writes behind, and no store passes a load",
                                 kOldValuesKept));
  }
}

std::vector<std::string> groups_of(const Model& model) {
  std::vector<std::string> groups = model.setting_groups;
  if (!model.validate) groups.emplace_back(kMemorySettings);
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

void Experiment::validate() const {
  if (is_real()) return model->validate(*this);
  System system;
  build(system);
}

SubjectMaker Experiment::subjects() const {
  if (!platform) return executions_of(builder());
  return [experiment = *this] { return experiment.platform->make(experiment); };
}

void Experiment::build(System& system) const {
  model->build(system, settings);
  Simplifications& simplifications = Simplifications::of(system);
  simplifications.make_way_for(system, "an extension of the model");
  const auto admit = [&](std::string_view kind, const std::string& name, bool applies) {
    const std::string it = fmt::format("the {} {}", kind, name);
    if (!applies) {
      throw InputError(fmt::format("{} does not apply to the model {}", it, model->name));
    }
    simplifications.make_way_for(system, it);
  };
  for (const std::string& name : properties) {
    if (is_sought(name)) {
      admit("event", sought_text(name), attach_sought(system, name));
    } else {
      admit(Property::kind, name, Registry<Property>::named(name).attach(system));
    }
  }
  for (const std::string& name : goals) {
    const Goal& goal = Registry<Goal>::named(name);
    admit(Goal::kind, name, goal.attach(system, system.add_goal(goal.name)));
  }
  simplifications.apply(system);
  apply_memory_model(system, settings);
}

}  // namespace walsim::sim
