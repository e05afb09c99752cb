// A change to the modelled PostgreSQL, with the settings that switch it on. The built-in ones in
// this folder and a user's own are made in the same way.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/postgres/postgres.hpp"
#include "sim/config/settings.hpp"

namespace walsim::model {

// When a pass counts for a patch that is switched on. Otherwise the verdict is vacuous.
enum class Counts : std::uint8_t {
  always,              // it is a simplification or an option, of which nothing is claimed
  if_a_step_differs,   // from the same search without it
  if_its_code_is_run,  // so also for a copy of a function that changes nothing
};

// A patch counts as a user's if its name starts with "my". Register it with RegisterPatch.
struct Patch {
  static constexpr std::string_view kind = "patch";

  std::vector<sim::Setting> settings;

  // Called for every server whose model has the settings, before the last of its clients are added.
  // The cells and processes that it makes are the server's, so a crash resets and ends them.
  std::function<void(Server& server, const sim::Settings& settings)> apply;

  std::string group = "server";  // of settings; every model of PostgreSQL has this one
  Counts counts = Counts::if_a_step_differs;
  std::string name = settings.at(0).name;
};

// The setting of a flag_patch().
struct PatchFlag {
  std::string name;
  std::string in_postgres;  // "on" for a fix that it has, "off" for a change that it lacks
  std::string summary;
  std::string group = "server";
  Counts counts = Counts::if_a_step_differs;
};

// The commonest kind of patch, which makes its change when its flag has the other value.
Patch flag_patch(const PatchFlag& flag, void (*change)(sim::System& system));

// At namespace scope: `const RegisterPatch mine{{{setting}, apply}};`
struct RegisterPatch {
  explicit RegisterPatch(Patch patch);
};

// Replacements stack in this order: those that always count, the other built-in ones, and users'.
void apply_patches(Server& server, const sim::Settings& settings);

}  // namespace walsim::model
