// One run under a generated schedule.
#pragma once

#include "sim/run/fair.hpp"
#include "sim/schedule/plan.hpp"

namespace walsim::sim {

// Starts the subject, follows the plan until timers change nothing any more, and then finishes
// fairly and without faults. Each of the two phases takes at most `most_steps`. `give_up` is asked
// now and then.
Ending run_randomly(Subject& subject, const Plan& plan, std::uint64_t most_steps,
                    FunctionRef<bool()> give_up = {});

}  // namespace walsim::sim
