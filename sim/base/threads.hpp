#pragma once

#include <cstddef>

#include "sim/base/function_ref.hpp"

namespace walsim::sim {

// Calls `work` with each number below `count`, side by side, and with 0 on this thread. Calls for
// which the system refuses a thread are made here too. Throws what a call throws.
void in_parallel(std::size_t count, FunctionRef<void(std::size_t)> work);

}  // namespace walsim::sim
