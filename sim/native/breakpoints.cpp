#include "sim/native/breakpoints.hpp"

#include <utility>

namespace walsim::sim::native {

void Breakpoints::set(const Tracee& process, Address place, Trap& trap) {
  if (!trap.original) trap.original = process.patch(place, kTrapInstruction);
}

void Breakpoints::end_steps_at(const Tracee& process, Address place, unsigned pass) {
  traps_[place].pass = pass;
  set(process, place, traps_[place]);
}

void Breakpoints::probe(const Tracee& process, Address place, Times times) {
  Trap& trap = traps_[place];
  trap.probed = times;
  // One that has just ended a step is about to be passed.
  if (trap.pass == 0 || trap.passes < trap.pass) set(process, place, trap);
}

void Breakpoints::note_first_pass(const Tracee& process, Address place) {
  traps_[place].is_noted = true;
  set(process, place, traps_[place]);
}

std::optional<Breakpoints::Hit> Breakpoints::take_hit(Tracee& process) {
  const auto found = traps_.find(process.registers.rip - 1);
  if (found == traps_.end() || !found->second.original) return std::nullopt;
  auto& [place, trap] = *found;
  process.patch(place, *std::exchange(trap.original, {}));
  process.registers.rip = place;
  process.store_registers();
  is_untouched_ = false;

  Hit hit{.is_probe = trap.probed != Times::never,
          .ends_step = ++trap.passes == trap.pass,
          .is_noted = std::exchange(trap.is_noted, false)};
  if (trap.probed == Times::once) trap.probed = Times::never;
  if (trap.passes < trap.pass) {
    const Tracee::Undisturbed undisturbed(process);
    const Stop stop = process.run(PTRACE_SINGLESTEP);
    if (stop.is_signal(SIGTRAP)) {
      set(process, place, trap);
    } else {
      hit.surprise = stop;
    }
  }
  return hit;
}

void Breakpoints::put_back(const Tracee& process) {
  if (std::exchange(is_untouched_, true)) return;
  for (auto& [place, trap] : traps_) {
    trap.passes = 0;
    if (trap.pass != 0 || trap.probed != Times::never || trap.is_noted) set(process, place, trap);
  }
}

void Breakpoints::lift(const Tracee& process) {
  for (auto& [place, trap] : traps_) {
    if (trap.original) process.patch(place, *std::exchange(trap.original, {}));
  }
  is_untouched_ = false;
}

}  // namespace walsim::sim::native
