// Traps in one process's code. One that has been hit stays out until the process's next system
// call, so that a loop costs one stop and not thousands.
#pragma once

#include <map>

#include "sim/native/tracee.hpp"

namespace walsim::sim::native {

// Every function takes the process whose traps these are, which must be stopped.
class Breakpoints {
 public:
  // One place may have a trap for several reasons.
  struct Hit {
    bool is_probe = false;
    bool ends_step = false;
    bool is_noted = false;
    std::optional<Stop> surprise{};  // what came of stepping past it, unless that just worked
  };

  // A step ends where the process comes here for the `pass`th time since a system call.
  void end_steps_at(const Tracee& process, Address place, unsigned pass);

  // The supervisor only hears that the process has come here, each time or the next time.
  enum class Times : std::uint8_t { never, once, always };
  void probe(const Tracee& process, Address place, Times times);

  // It hears of the first time, apart from any probe.
  void note_first_pass(const Tracee& process, Address place);

  // At a SIGTRAP, with the registers loaded. Nothing unless one of these has caused it.
  std::optional<Hit> take_hit(Tracee& process);

  void put_back(const Tracee& process);  // at a system call
  void lift(const Tracee& process);      // until the next

 private:
  struct Trap {
    std::optional<std::uint8_t> original;  // while it is in place
    Times probed = Times::never;
    bool is_noted = false;
    unsigned pass = 0;    // that ends a step, or 0
    unsigned passes = 0;  // since the last system call
  };

  static void set(const Tracee& process, Address place, Trap& trap);

  std::map<Address, Trap> traps_;
  bool is_untouched_ = true;
};

}  // namespace walsim::sim::native
