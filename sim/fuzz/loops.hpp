// Livelocks. A random run leaves a loop sooner or later, so it takes a search of its own to notice
// that it need not have.
#pragma once

#include <cstddef>
#include <optional>

#include "sim/config/experiment.hpp"
#include "sim/process/execution.hpp"
#include "sim/schedule/plan.hpp"

namespace walsim::sim {

inline constexpr std::size_t kStepsToMeetLoop = 500;

// A run whose last steps can repeat for ever, and what that violates.
struct Loop {
  Violation violation;
  Witness witness;
};

// Goes back to some point of the run that `plan` gave, and walks on from there until a state comes
// back. It costs nothing unless the experiment has liveness properties.
std::optional<Loop> find_loop(const Experiment& experiment, const Plan& plan,
                              const Execution& ended);

}  // namespace walsim::sim
