// Catching each access to shared memory, by taking the right to it away. That is slow, and needs
// nothing of the processor or the program.
#pragma once

#include "sim/native/kernel.hpp"

namespace walsim::sim::native {

std::vector<Range> anonymous_shared_memory(const Tracee& process);

// Takes the watched memory away from a process that is not at a call's entry.
void guard(Process& process);

// Gives it back to one that is, since the call may need it.
void unguard_for_call(Process& process);

// At a SIGSEGV, with the registers loaded. Nothing unless the guard has caused it.
std::optional<Access> guarded_access(const Process& process);

// Lets the access happen, and the rest of its function if `has_caller`. Returns any other stop that
// the process came to on the way.
std::optional<Stop> let_through(Process& process, const Access& access, bool has_caller);

}  // namespace walsim::sim::native
