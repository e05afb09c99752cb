// From a run that failed to the simplest settings and schedule that still do.
#pragma once

#include "sim/fuzz/cases.hpp"

namespace walsim::sim {

struct Counterexample {
  Experiment experiment;  // with no goals
  Violation violation;    // of the run before it was shrunk
  Witness witness;        // ends in the failing step, at rest, or with one round of a loop
  std::uint64_t original_steps = 0;
};

// The effort is bounded by a count of steps, so every machine gets the same result, unless a limit
// ends it sooner.
Counterexample shrink_run(const Cases& cases, FailedRun failed);

// The same for real programs, whose runs are too slow to leave out one move at a time. It aims at
// few preemptions. Throws ModelError if the run does not fail again.
Counterexample shrink_real_run(const Cases& cases, FailedRun failed);

}  // namespace walsim::sim
