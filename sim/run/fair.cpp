#include "sim/run/fair.hpp"

#include <utility>

namespace walsim::sim {
namespace {

// Long turns make readable traces; the limit keeps a spinning process from starving the rest.
constexpr int kStepsPerTurn = 200;

// A timer may need a second round to act, as when the first only notes the time.
constexpr int kQuietRounds = 3;

// Gives each process a turn, and says whether any took a step.
bool take_turns(Subject& run) {
  const std::uint64_t before = run.steps();
  for (const ProcessId id : run.processes()) {
    for (int taken = 0; taken < kStepsPerTurn; ++taken) {
      if (run.violation() || run.readiness(id) != Readiness::ready) break;
      run.step(id);
    }
  }
  return run.steps() != before;
}

}  // namespace

void come_to_rest(Subject& run, std::uint64_t most_steps) {
  const std::uint64_t last_step = run.steps() + most_steps;
  while (!run.at_rest()) {
    for (const ProcessId id : run.processes()) {
      while (run.readiness(id) == Readiness::ready) {
        if (run.violation() || run.steps() >= last_step) return;
        run.step(id);
      }
    }
  }
  run.check_at_rest();
}

Ending finish_fairly(Subject& run, std::uint64_t most_steps) {
  const std::uint64_t last_step = run.steps() + most_steps;
  Hash at_last_rest = 0;
  for (int quiet = 0; !run.violation();) {
    if (run.steps() > last_step) return Ending::out_of_steps;
    if (take_turns(run)) continue;

    run.check_at_rest();
    const Hash shared = run.shared_hash({});
    quiet = std::exchange(at_last_rest, shared) == shared ? quiet + 1 : 0;
    if (quiet == kQuietRounds) {
      run.check_deadlock();
      break;
    }
    for (const ProcessId id : run.processes()) {
      if (!run.violation() && run.readiness(id) == Readiness::timeout) {
        run.step(id);
      }
    }
  }
  return run.violation() ? Ending::violated : Ending::settled;
}

}  // namespace walsim::sim
