// Loops that wait for memory to change, and make no system call meanwhile.
#pragma once

#include "sim/native/tracee.hpp"
#include "sim/run/schedule.hpp"

namespace walsim::sim::native {

Duration processor_time(const Tracee& process);

// Interrupts a running process. If it is going round in such a loop, it is left at a point that
// does not depend on when that was, and the stop is a PTRACE_EVENT_STOP. Any other stop is one that
// it came to by itself. With none, it is running again.
std::optional<Stop> catch_spinning(Tracee& process);

}  // namespace walsim::sim::native
