#pragma once

#include "sim/process/system.hpp"

namespace walsim::model {

// Whether a monitor added so far judges who is woken, who sleeps, or what happens in the end.
bool watches_wakeups(const sim::System& system);

}  // namespace walsim::model
