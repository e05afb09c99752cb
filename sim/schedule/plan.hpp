// How one run is scheduled. With the subject, it determines every step.
#pragma once

#include <cstdint>

namespace walsim::sim {

enum class Policy : std::uint8_t {
  uniform,  // any ready process, at every step
  sticky,   // the same, but a process keeps running for a while
  pct,      // the ready process of highest priority, which now and then drops to the lowest
};

// Intervals are averages, in steps; 0 means never.
struct Plan {
  std::uint64_t seed = 0;
  Policy policy = Policy::uniform;
  std::uint32_t switch_interval = 1;  // sticky and pct: between losses of turn or of priority
  std::uint32_t stall_interval = 0;   // between stalls of whoever is running
  std::uint32_t stall_sites = 0;      // one kind of step in so many stalls those who come to it
  std::uint32_t timer_interval = 0;   // between timeouts that strike while others are busy
  std::uint32_t stall_invited = 0;    // one step in so many that invites preemption is stalled
};

}  // namespace walsim::sim
