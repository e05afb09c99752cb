#pragma once

#include <cstddef>

#include "sim/base/function_ref.hpp"

namespace walsim::sim {

// Calls `work` with each number below `count`, side by side, and with 0 on this thread. Calls for
// which the system refuses a thread are made here too. Throws what a call throws.
// A `count` of 0 is taken for 1.
void in_parallel(std::size_t count, FunctionRef<void(std::size_t)> work);

}  // namespace walsim::sim
