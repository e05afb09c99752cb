// Scenarios: a model, its settings, and what to ask of it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/input/toml.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::cli {

// A value for a setting, as it was typed. Nothing is checked until it is applied.
struct Assignment {
  [[nodiscard]] std::string text() const { return name + "=" + value; }

  std::string name;
  std::string value;
  std::string place;  // FILE:LINE, or the option that gave it
};

// What the user has asked for beyond a scenario that comes with walsim.
struct Choices {
  // A --bug, as the changes that switch it on and off.
  struct Fault {
    std::string id;
    std::string home;  // its own scenario
    sim::Changes apply;
    sim::Changes undo;
  };

  std::vector<Fault> bugs;
  std::map<std::string, std::string> settings;  // each with the value that it would have otherwise
  std::set<std::string> implied;                // settings that walsim has chosen on their account
  bool wants_other_scenarios = true;            // to be named, if a patch never runs in this one
};

// An experiment, with what a report must say of how its settings came about. Commands copy one to
// make each variant.
struct Scenario {
  // Each throws an InputError that names the place. Settings may go by PostgreSQL's names.
  void apply(const std::vector<Assignment>& assignments);
  void add_property(std::string_view property, std::string_view place);

  // Asks for nothing but a run to this event or error.
  void seek(std::string_view event, std::string_view place);
  [[nodiscard]] std::optional<std::string> sought() const;  // as a property

  // One that leaves its workload to be drawn has next to nothing to do in a search.
  [[nodiscard]] bool is_meant_for_fuzz() const;

  // Throws InputError unless the settings fit together, and the properties fit the model.
  void validate() const;

  std::string name;
  std::string question;
  sim::Experiment experiment;
  std::set<std::string> chosen{};  // the settings that were not just left at their defaults

  // apply() keeps these three up to date.
  std::map<std::string, std::string> given{};  // PostgreSQL's settings, as they were typed
  std::set<std::string> ignored{};             // those that the run has no use for
  std::vector<std::string> caveats{};          // a sentence for each value that it cannot express

  Choices choices{};
  std::optional<std::string> pg_config{};  // as it was given, for a real server
};

// A built-in name, or the path of a file. Throws one InputError for all wrong lines.
Scenario load_scenario(const std::string& name_or_path);

// The rest is shared with the files of known bugs.
void check_format_version(const Toml& file);
std::vector<Assignment> read_assignments(const Toml& parent, std::string_view table,
                                         Problems& problems);

// A built-in name wins over a file of that name in `folder`, which ./NAME reaches.
bool names_a_file(const std::string& word, const std::vector<std::string>& built_in,
                  const std::string& folder = "");

// The file's name without its folder and extension, or `fallback` if that leaves none.
std::string name_of_file(const std::string& path, std::string_view fallback);

}  // namespace walsim::cli
