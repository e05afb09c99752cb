// The main() of a program outside the checkout.
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "cli/command.hpp"
#include "cli/input/built_in.hpp"
#include "cli/output/terminal.hpp"
#include "cli/program.hpp"
#include "model/patches/read_paths.hpp"
#include "model/systems/primary.hpp"
#include "sim/config/experiment.hpp"
#include "sim/search/automata/ledger.hpp"

namespace walsim::cli {
namespace {

// Notes what the program's globals allocate as they are initialised, so that a search can watch it.
[[gnu::init_priority(101)]] std::optional<sim::HookScope> until_main(&sim::Ledger::lasting());

// Of two entries with one name, the order of linking would decide which is checked.
void refuse_twins(std::string_view kind, const std::vector<std::string>& names) {
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (seen.insert(sim::lowercase(name)).second) continue;
    throw sim::InputError(fmt::format(
        R"(the {} "{}" is registered twice. Rename yours; no built-in name starts with "my")", kind,
        name));
  }
}

std::vector<std::string> setting_names(const sim::Model& model) {
  const std::vector<std::string>& groups = model.setting_groups;
  std::vector<std::string> names;
  for (const sim::SettingGroup& group : sim::Registry<sim::SettingGroup>::all()) {
    if (std::count(groups.begin(), groups.end(), group.name) == 0) continue;
    for (const sim::Setting& setting : group.settings) names.push_back(setting.name);
  }
  return names;
}

template <class... Entries>
void refuse_twin_entries() {
  (refuse_twins(Entries::kind, sim::Registry<Entries>::names()), ...);
}

void check_names() {
  refuse_twin_entries<sim::Model, sim::Property, sim::Goal, model::ReadPath, model::Patch,
                      model::PrimaryExtension, ScenarioFile, BugFile>();
  for (const sim::Model& model : sim::Registry<sim::Model>::all()) {
    refuse_twins("setting", setting_names(model));
  }
}

}  // namespace
}  // namespace walsim::cli

int main(int argc, char** argv) {
  walsim::cli::until_main.reset();
  try {
    walsim::cli::check_names();
  } catch (const walsim::sim::InputError& error) {
    walsim::cli::warn(error.what());
    return static_cast<int>(walsim::cli::ExitCode::bad_input);
  }
  return walsim::cli::run_program(argc, argv);
}
