// Which system calls run without the supervisor.
#pragma once

#include <linux/filter.h>

#include <string>
#include <vector>

namespace walsim::sim::native {

// A seccomp program that lets harmless calls pass, turns some down, and stops at all others.
const std::vector<sock_filter>& call_filter();

std::string call_name(long number);

}  // namespace walsim::sim::native
