// What there is to check, and one choice among it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/config/platform.hpp"
#include "sim/config/settings.hpp"
#include "sim/process/system.hpp"

namespace walsim::sim {

struct Experiment;

// A family of systems, such as "one primary". Scenarios pick one and fill in its settings.
struct Model {
  static constexpr std::string_view kind = "model";
  std::string name;
  std::string summary;
  std::vector<std::string> setting_groups;

  // Throws InputError if the settings do not fit together.
  std::function<void(System&, const Settings&)> build;

  // Only for real programs, which a Platform runs and `build` refuses. Throws InputError if the
  // settings do not fit together, or a property or goal does not apply.
  std::function<void(const Experiment&)> validate{};

  // Raise it when a correction changes the steps, so that `replay` adapts older traces.
  std::int64_t revision = 0;

  // If it takes the first of its groups only for a few settings, those. The rest have no effect.
  std::vector<std::string> heeded{};
};

// A property sees the system's events and cells, never its settings.
struct Property {
  static constexpr std::string_view kind = "property";
  std::string name;
  std::string summary;

  // Adds the monitors. False if the system has nothing for them to judge.
  std::function<bool(System&)> attach;
};

// Something that a scenario can require to happen at least once.
struct Goal {
  static constexpr std::string_view kind = "must-happen event";
  std::string name;
  std::string summary;

  // Adds monitors that call reach(). False if the system has nothing for them to watch.
  std::function<bool(System&, GoalId)> attach;
};

// All that is needed to build the same system again.
struct Experiment {
  // The model's default settings, with no properties.
  explicit Experiment(std::string_view model_name);

  // Throws InputError if the settings do not fit together, or a property or goal does not apply.
  void build(System& system) const;

  // The same, also for real programs, and with nothing built.
  void validate() const;

  [[nodiscard]] bool is_real() const { return model->validate != nullptr; }
  [[nodiscard]] SubjectMaker subjects() const;

  // Throws InputError for an unknown name or a bad value.
  [[nodiscard]] Experiment with(const Changes& changes) const;

  [[nodiscard]] Builder builder() const {
    return [experiment = *this](System& system) { experiment.build(system); };
  }

  const Model* model;
  Settings settings;
  std::vector<std::string> properties;  // if one step violates several, the first is reported
  std::vector<std::string> goals;
  std::shared_ptr<const Platform> platform;  // which a real one needs before it can run
};

}  // namespace walsim::sim
