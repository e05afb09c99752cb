#include "cli/input/scenario.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "cli/input/built_in.hpp"
#include "cli/input/place.hpp"
#include "cli/input/text_file.hpp"
#include "model/systems/guc/guc.hpp"
#include "real/scenario/setup.hpp"
#include "sim/config/sought.hpp"
#include "sim/fuzz/generator.hpp"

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
  return model::is_postgres_setting(name);
}

// In TOML a line belongs to the heading above it, which is easy to get wrong.
void check_keys(Toml file, Problems& problems) {
  std::erase_if(file.children, [&](const Toml& entry) {
    if (!is_setting(entry.key)) return false;
    problems.add(
        fmt::format("{}: {} is a setting: put it below [settings]", entry.place, entry.key));
    return true;
  });
  file.allow_only(scenario_keys(), problems);
}

std::vector<Assignment> read_settings(const Toml& file, Problems& problems) {
  Toml rest = file;
  for (Toml& table : rest.children) {
    if (sim::lowercase(table.key) != "settings") continue;
    std::erase_if(table.children, [&](const Toml& entry) {
      if (std::ranges::count(scenario_keys(), sim::lowercase(entry.key)) == 0) return false;
      problems.add(
          fmt::format("{}: {} is no setting: put it above [settings]", entry.place, entry.key));
      return true;
    });
  }
  return read_assignments(rest, "settings", problems);
}

// The names in the array `key`, as the registry spells them and each only once.
template <class Entry>
std::vector<std::string> read_names(const Toml& file, std::string_view key, Problems& problems) {
  std::vector<std::string> names;
  for (const Toml& entry : file.array(key)) {
    problems.attempt([&] {
      const std::string& typed = entry.text();
      std::string name = at_place(entry.place, [&] { return Registry<Entry>::named(typed).name; });
      if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
    });
  }
  return names;
}

// A script may be given as @FILE, from the folder of the scenario that names it.
std::string value_for_server(const Assignment& assignment) {
  const std::string_view value = sim::trim(assignment.value);
  if (std::ranges::count(real::kScriptSettings, sim::lowercase(assignment.name)) == 0 ||
      !value.starts_with('@')) {
    return assignment.value;
  }
  return read_text_file(std::filesystem::path(assignment.place).parent_path() / value.substr(1),
                        kLargestScenario);
}

Scenario parse_scenario(std::string name, std::string_view text, const std::string& path) {
  Problems problems;
  const Toml file = Toml::parse(text, path, problems);
  check_format_version(file);
  check_keys(file, problems);
  const std::vector<Assignment> settings = read_settings(file, problems);
  const auto properties = read_names<sim::Property>(file, "properties", problems);
  const auto goals = read_names<sim::Goal>(file, "must_happen", problems);
  problems.attempt([&] {
    const Toml& list = file.at("properties");
    if (file.array("properties").empty()) list.refuse("there is no property to check");
  });
  std::string question;
  if (const Toml* entry = file.find("question"))
    problems.attempt([&] { question = entry->text(); });

  std::optional<Scenario> scenario;
  problems.attempt([&] {
    const Toml& model = file.at("model");
    const std::string& model_name = model.text();
    scenario = {std::move(name), question,
                at_place(model.place, [&] { return sim::Experiment(model_name); })};
    scenario->experiment.properties = properties;
    scenario->experiment.goals = goals;
    scenario->apply(settings);
  });
  problems.refuse_if_any();
  return std::move(scenario).value();
}

}  // namespace

void Scenario::apply(const std::vector<Assignment>& assignments) {
  Problems problems;
  for (const Assignment& each : assignments) {
    problems.attempt([&] {
      if (experiment.is_real()) {
        at_place(each.place, [&] { experiment.settings.set(each.name, value_for_server(each)); });
        ignored.erase(*chosen.insert(sim::lowercase(sim::trim(each.name))).first);
        return;
      }
      model::SettingsTaken taken = at_place(each.place, [&] {
        return model::SetConfigOption(experiment.settings, given, each.name, each.value);
      });
      chosen.merge(taken.chosen);
      std::erase_if(ignored, model::is_postgres_setting);
      ignored.merge(taken.ignored);
      caveats = std::move(taken.caveats);
    });
  }
  problems.refuse_if_any();
}

void Scenario::add_property(std::string_view property, std::string_view place) {
  const std::string known =
      at_place(place, [&] { return Registry<sim::Property>::named(property).name; });
  std::vector<std::string>& list = experiment.properties;
  if (std::ranges::count(list, known) == 0) list.push_back(known);
}

void Scenario::seek(std::string_view event, std::string_view place) {
  experiment.properties = {at_place(place, [&] { return sim::seeking(event); })};
  experiment.goals.clear();
}

std::optional<std::string> Scenario::sought() const {
  const auto found = std::ranges::find_if(experiment.properties, sim::is_sought);
  return found != experiment.properties.end() ? std::optional(*found) : std::nullopt;
}

bool Scenario::is_meant_for_fuzz() const {
  return sim::open_settings(*experiment.model, chosen).contains("workload");
}

void Scenario::validate() const { experiment.validate(); }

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

std::vector<Assignment> read_assignments(const Toml& parent, std::string_view table,
                                         Problems& problems) {
  std::vector<Assignment> assignments;
  problems.attempt([&] {
    for (const Toml& entry : parent.table(table)) {
      problems.attempt([&] { assignments.push_back({entry.key, entry.text(), entry.place}); });
    }
  });
  return assignments;
}

bool names_a_file(const std::string& word, const std::vector<std::string>& built_in,
                  const std::string& folder) {
  const auto is_word = [&](const std::string& name) {
    return sim::lowercase(name) == sim::lowercase(word);
  };
  if (std::ranges::any_of(built_in, is_word)) return false;
  struct stat status {};
  return word == "-" || word.find_first_of("/.") != std::string::npos ||
         stat((folder + word).c_str(), &status) == 0;
}

std::string name_of_file(const std::string& path, std::string_view fallback) {
  const std::string name = path.substr(path.rfind('/') + 1);
  const std::string base = name.substr(0, name.rfind('.'));
  return base.empty() || base == "-" ? std::string(fallback) : base;
}

}  // namespace walsim::cli
