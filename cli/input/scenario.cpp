#include "cli/input/scenario.hpp"

#include <fmt/core.h>

#include "cli/input/built_in.hpp"
#include "cli/input/file_names.hpp"
#include "cli/input/place.hpp"
#include "cli/input/text_file.hpp"

namespace walsim::cli {
namespace {

using sim::Registry;

const std::vector<std::string>& scenario_keys() {
  static const std::vector<std::string> keys = {"format",     "question",    "model",
                                                "properties", "must_happen", "settings"};
  return keys;
}

bool is_setting(const std::string& name) {
  for (const sim::SettingGroup& group : Registry<sim::SettingGroup>::all()) {
    for (const sim::Setting& setting : group.settings) {
      if (setting.name == sim::lowercase(name)) return true;
    }
  }
  return false;
}

// In TOML a line belongs to the heading above it, which is easy to get wrong.
void check_keys(const Toml& file) {
  for (const Toml& entry : file.children) {
    if (is_setting(entry.key)) entry.refuse(entry.key + " is a setting: put it below [settings]");
  }
  file.allow_only(scenario_keys());
  for (const Toml& entry : file.table("settings")) {
    if (std::count(scenario_keys().begin(), scenario_keys().end(), entry.key) > 0) {
      entry.refuse(entry.key + " is no setting: put it above [settings]");
    }
  }
}

Scenario parse_scenario(std::string name, std::string_view text, const std::string& path) {
  const Toml file = Toml::parse(text, path);
  check_format_version(file);
  check_keys(file);
  const Toml& model = file.at("model");
  const std::string& model_name = model.text();
  const Toml* question = file.find("question");
  Scenario scenario{std::move(name), question != nullptr ? question->text() : "",
                    at_place(model.place, [&] { return sim::Experiment(model_name); })};
  const Toml& properties = file.at("properties");
  if (file.array("properties").empty()) properties.refuse("there is no property to check");
  for (const Toml& entry : file.array("properties"))
    scenario.add_property(entry.text(), entry.place);
  for (const Toml& entry : file.array("must_happen")) {
    const std::string& goal = entry.text();
    scenario.experiment.goals.push_back(
        at_place(entry.place, [&] { return Registry<sim::Goal>::named(goal).name; }));
  }
  scenario.apply(read_assignments(file, "settings"));
  return scenario;
}

}  // namespace

void Scenario::apply(const std::vector<Assignment>& assignments) {
  for (const Assignment& each : assignments) {
    at_place(each.place, [&] { experiment.settings.set(each.name, each.value); });
    chosen.insert(sim::lowercase(sim::trim(each.name)));
  }
}

void Scenario::add_property(std::string_view property, std::string_view place) {
  const std::string known =
      at_place(place, [&] { return Registry<sim::Property>::named(property).name; });
  std::vector<std::string>& list = experiment.properties;
  if (std::find(list.begin(), list.end(), known) == list.end()) list.push_back(known);
}

void Scenario::validate() const {
  sim::System system;
  experiment.build(system);
}

Scenario load_scenario(const std::string& name_or_path) {
  if (names_a_file(name_or_path, Registry<ScenarioFile>::names())) {
    return parse_scenario(name_of_file(name_or_path, ScenarioFile::kind),
                          read_text_file(name_or_path, kLargestScenario), name_or_path);
  }
  const ScenarioFile& file = Registry<ScenarioFile>::named(name_or_path);
  return parse_scenario(file.name, file.text, file.name + ".toml");
}

void check_format_version(const Toml& file) {
  const Toml* format = file.find("format");
  if (format != nullptr && format->text() != "1") {
    format->refuse(fmt::format("this release reads format 1, not {:.80}", format->text()));
  }
}

std::vector<Assignment> read_assignments(const Toml& parent, std::string_view table) {
  std::vector<Assignment> assignments;
  for (const Toml& entry : parent.table(table)) {
    assignments.push_back({entry.key, entry.text(), entry.place});
  }
  return assignments;
}

}  // namespace walsim::cli
