// The settings that say how a server crashes. They hold for a standby too.
#pragma once

#include "model/recovery/postmaster.hpp"
#include "sim/config/settings.hpp"

namespace walsim::model {

// A plan with no recovery of its own. Needs the setting group "primary".
CrashPlan crash_plan(const sim::Settings& settings, Size crashes);

}  // namespace walsim::model
