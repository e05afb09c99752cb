// The tests that the simplifications walsenders_poll and coarse_writers share.
#pragma once

#include <string>

#include "sim/config/settings.hpp"
#include "sim/process/system.hpp"

namespace walsim::model {

// Whether a monitor added so far judges who is woken, who sleeps, or what happens in the end.
bool watches_wakeups(const sim::System& system);

// Names the memory model, unless it is sequentially consistent. To leave out a step may then be to
// leave out a barrier.
std::string weak_memory_in(const sim::Settings& settings);

}  // namespace walsim::model
