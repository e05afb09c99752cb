#pragma once

#include <cstdint>

namespace walsim::sim {

// Safe in a signal handler, and when no memory is left.
std::uint64_t resident_bytes() noexcept;

// What this process could still take, within the limits of the machine and of its control groups.
std::uint64_t available_bytes();

}  // namespace walsim::sim
