#include "real/run/traps.hpp"

#include <fmt/core.h>

namespace walsim::real {

Traps::Traps(ServerRun& run) : run_(run) {
  for (const Chores& list : run.setup.inserters) {
    for (const Chore& chore : list) {
      if (chore.place.empty() || run.server.code.site_named(chore.place)) continue;
      throw sim::InputError(fmt::format("{}: this build of {} has no such function or place",
                                        chore.text(), run.server.installation.version));
    }
  }
}

bool Traps::is_for(const Trap& trap, const Process& process) const {
  return run_.is_under_test(process) && run_.node_of(process) == trap.node &&
         process.name.starts_with(trap.chore.process_name);
}

void Traps::set(const Chore& chore, const Node& node) {
  set_.push_back({chore, &node});
  for (Process* each : run_.kernel().living()) joined(*each);
}

// A new process has no name yet, so all get the breakpoint.
void Traps::joined(Process& process) {
  for (const Trap& trap : set_) {
    if (run_.is_under_test(process) && run_.node_of(process) == trap.node)
      run_.set_breakpoints(process, run_.server.code, {trap.chore.place});
  }
}

std::optional<Chore> Traps::stepped(Process& process) {
  if (process.at != Process::At::breakpoint) return std::nullopt;
  const sim::native::Site site = process.site_of(process.tracee.registers.rip, run_.server.code);
  const auto sprung = std::ranges::find_if(set_, [&](const Trap& each) {
    return is_for(each, process) && run_.server.code.site_named(each.chore.place) == site;
  });
  if (sprung == set_.end()) return std::nullopt;
  Chore chore = sprung->chore;
  set_.erase(sprung);
  if (chore.is_crash()) {
    run_.note("fault", [&] { return "has come to " + run_.whereabouts(process); });
    return chore;
  }
  held_.push_back(&process);
  run_.note("trap", [&] { return "is trapped in " + run_.whereabouts(process); });
  run_.kernel().hang(process, kPatience);
  return std::nullopt;
}

void Traps::release_first() {
  std::erase_if(held_, [](const Process* each) { return !each->hangs(); });
  if (held_.empty()) return;
  run_.note("release", [&] { return "lets " + held_.front()->name + " go on"; });
  run_.kernel().end_hang(*held_.front());
  held_.pop_front();
}

void Traps::release_all() {
  while (!held_.empty()) release_first();
}

void Traps::disarm() {
  for (; !set_.empty(); set_.pop_back()) run_.count(Count::trap_missed);
}

}  // namespace walsim::real
