// Waiting for other programs without becoming deaf to Ctrl-C.
#pragma once

#include <chrono>
#include <string>
#include <thread>

#include "sim/base/errors.hpp"
#include "sim/base/limits.hpp"

namespace walsim::real {

// Throws OutOfBudget, or an InputError that says `what` never came.
inline void wait_until(const std::string& what, sim::FunctionRef<bool()> done) {
  constexpr std::chrono::minutes kLongestWait{2};
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  for (sim::check_limits(); !done(); sim::check_limits()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw sim::InputError("gave up waiting for " + what);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace walsim::real
