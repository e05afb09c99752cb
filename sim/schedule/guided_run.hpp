// A run that goes back to a moment that few runs have reached, and goes on at random from there.
// A race that needs five lucky switches in a row can thus collect them one at a time.
#pragma once

#include <cstdint>

#include "sim/run/fair.hpp"
#include "sim/schedule/landmarks.hpp"

namespace walsim::sim {

// Each step looks at every process, and each run's moves are kept, so it is for small systems.
inline constexpr std::size_t kMostGuidedProcesses = 12;
inline constexpr std::uint64_t kMostGuidedSteps = 3000;

// Starts the subject, and ends fairly and without faults. Each of the two phases takes at most
// `most_steps`. All the runs that share `landmarks` must be of the same subject.
Ending run_guided(Subject& subject, Landmarks& landmarks, std::uint64_t seed,
                  std::uint64_t most_steps);

}  // namespace walsim::sim
