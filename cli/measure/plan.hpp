// What one `walsim measure` runs, and what came of it.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/input/scenario.hpp"
#include "model/studies/study.hpp"
#include "model/systems/guc/guc.hpp"

namespace walsim::cli {

// One metric, over all seeds.
struct Figure {
  std::string name;
  double mean = 0;
  double least = 0;
  double most = 0;
};

// One combination of settings.
struct Combination {
  [[nodiscard]] const Figure* figure(std::string_view name) const;

  // The value of a setting that was set, by the model's name or by PostgreSQL's.
  [[nodiscard]] sim::SettingValue value_of(const std::string& name) const;

  sim::Settings settings;
  model::GivenSettings given;
  std::string title;
  model::Reference reference{};
  std::vector<Figure> figures{};
  std::string error{};
  ExitCode code = ExitCode::success;
};

// A sweep, which makes one table.
struct Sweep {
  struct Row {
    std::vector<std::string> values;  // of the axes, as they were typed
    std::size_t combination;
  };

  model::Section section;
  std::vector<std::string> axes{};  // the settings that vary
  std::vector<Row> rows{};
};

// add_sweeps() lays it out and run_plan() fills it in. Sweeps share the combinations that they have
// in common, and name them by index.
struct Plan {
  // The combination with exactly these settings.
  [[nodiscard]] std::optional<std::size_t> find(const sim::Settings& settings) const;

  const model::Study& study;
  std::uint64_t seed = 1;
  std::uint64_t runs = 1;
  std::vector<Combination> combinations{};
  std::vector<Sweep> sweeps{};
  std::set<std::string> ignored{};  // these two as in a Scenario, over all combinations
  std::set<std::string> caveats{};
};

// The study's settings, with its own defaults and the costs of the default profile. Those of
// `profile`, a file's path, go on top.
sim::Settings study_settings(const model::Study& study, const std::optional<std::string>& profile);

// What --set asks for, or else the study's whole table. Throws InputError if any of it cannot run.
void add_sweeps(Plan& plan, const sim::Settings& base, const Arguments& arguments);

// Fills in the figures, within the budgets that the arguments give.
void run_plan(Plan& plan, const Arguments& arguments);

}  // namespace walsim::cli
