// Trying a failing schedule again after its subject has been changed.
#pragma once

#include <string>
#include <vector>

#include "sim/run/schedule.hpp"

namespace walsim::sim {

// Processes whose names differ only in a final number have one role, and can stand in for each
// other. These are the ways to hand a schedule to a subject with other processes: by their order
// within each role, and the same with the gaps closed that those who never move leave.
std::vector<Schedule> recast(const Schedule& schedule, const std::vector<std::string>& old_names,
                             const std::vector<std::string>& new_names);

}  // namespace walsim::sim
