#include "model/systems/examples/two_phase_commit.hpp"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "sim/config/experiment.hpp"
#include "sim/process/cell.hpp"

namespace walsim::model::bench {
namespace {

enum class Phase : std::uint8_t { working, prepared, committed, aborted };

std::string_view to_string(Phase phase) {
  constexpr std::array kNames{"working", "prepared", "committed", "aborted"};
  return kNames.at(static_cast<std::size_t>(phase));
}

// The specification's variables are cells, and each of its actions is one step. Messages are never
// removed, and the coordinator's own state tells which of its two it has sent.
class TwoPhaseCommit {
 public:
  TwoPhaseCommit(sim::System& system, std::size_t managers)
      : managers_(system, "rmState", managers),
        said_prepared_(system, "Prepared", managers),
        heard_prepared_(system, "tmPrepared", managers),
        coordinator_(system, "tmState") {
    system.spawn("coordinator", [this] { repeat([this] { return coordinator_actions(); }); });
    for (std::size_t rm = 0; rm < managers; ++rm) {
      system.spawn(fmt::format("manager {}", rm + 1),
                   [this, rm] { repeat([this, rm] { return manager_actions(rm); }); });
    }
  }

 private:
  using Actions = std::vector<std::function<void()>>;

  // For ever, takes any one of the actions that are enabled.
  template <class Enabled>
  static void repeat(const Enabled& enabled) {
    for (;;) {
      sim::at("next action");
      sim::atomic({.operation = "act", .ready = [&] { return !enabled().empty(); }, .idle = true},
                  [&] {
                    const Actions actions = enabled();
                    actions[sim::choose("action", static_cast<std::uint32_t>(actions.size()))]();
                  });
    }
  }

  Actions coordinator_actions() {
    if (coordinator_.get() != Phase::working) return {};
    Actions actions;
    bool all_prepared = true;
    for (std::size_t rm = 0; rm < managers_.size(); ++rm) {
      if (heard_prepared_[rm].get()) continue;
      all_prepared = false;
      if (said_prepared_[rm].get())
        actions.emplace_back([this, rm] { heard_prepared_[rm].set(true); });
    }
    if (all_prepared) actions.emplace_back([this] { coordinator_.set(Phase::committed); });
    actions.emplace_back([this] { coordinator_.set(Phase::aborted); });
    return actions;
  }

  Actions manager_actions(std::size_t rm) {
    Actions actions;
    const Phase phase = managers_[rm].get();
    if (phase == Phase::working) {
      actions.emplace_back([this, rm] {
        managers_[rm].set(Phase::prepared);
        said_prepared_[rm].set(true);
      });
      actions.emplace_back([this, rm] { decide(rm, Phase::aborted); });
    }
    if (const Phase told = coordinator_.get(); told != Phase::working && told != phase) {
      actions.emplace_back([this, rm, told] { decide(rm, told); });
    }
    return actions;
  }

  void decide(std::size_t rm, Phase decision) {
    managers_[rm].set(decision);
    sim::report(ManagerDecided{decision == Phase::committed});
  }

  sim::CellArray<Phase> managers_;
  sim::CellArray<bool> said_prepared_;
  sim::CellArray<bool> heard_prepared_;
  sim::Cell<Phase> coordinator_;
};

void build_two_phase(sim::System& system, const sim::Settings& settings) {
  system.make<TwoPhaseProtocol>();
  system.make<TwoPhaseCommit>(system, settings.count("managers"));
}

const sim::Register<sim::SettingGroup> two_phase_settings{
    {"two-phase-commit", {{"managers", "3", sim::number(1, 16), "Resource managers"}}}};

const sim::Register<sim::Model> two_phase_model{
    {"two-phase-commit",
     "Two-phase commit, whose state counts are published",
     {"two-phase-commit"},
     build_two_phase}};

}  // namespace
}  // namespace walsim::model::bench
