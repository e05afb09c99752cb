#include "model/patches/patch.hpp"

namespace walsim::model {

Patch flag_patch(const PatchFlag& flag, void (*change)(sim::System& system)) {
  const auto apply = [flag, change](Server& server, const sim::Settings& settings) {
    if (settings.flag(flag.name) != (flag.in_postgres == "on")) change(server.system);
  };
  return {
      {{flag.name, flag.in_postgres, sim::flag(), flag.summary}}, apply, flag.group, flag.counts};
}

RegisterPatch::RegisterPatch(Patch patch) {
  for (sim::Setting& setting : patch.settings) {
    if (patch.counts == Counts::if_a_step_differs) setting.role = sim::Role::patch;
  }
  const sim::Register<sim::SettingGroup> its_settings{{patch.group, patch.settings}};
  const sim::Register<Patch> itself{patch};
}

void apply_patches(Server& server, const sim::Settings& settings) {
  const auto rank = [](const Patch& patch) {
    if (patch.name.starts_with("my")) return 2;
    return patch.counts == Counts::always ? 0 : 1;
  };
  sim::System& system = server.system;
  const std::size_t first_cell = system.cells().size();
  const std::size_t first_process = system.processes().size();
  for (const int round : {0, 1, 2}) {
    for (const Patch& patch : sim::Registry<Patch>::all()) {
      if (rank(patch) != round || !settings.has(patch.settings.front().name)) continue;
      system.credit_patches_to(patch.name, patch.counts == Counts::if_its_code_is_run);
      patch.apply(server, settings);
    }
  }
  system.credit_patches_to("");
  adopt(server, first_cell, first_process);
}

}  // namespace walsim::model
