// The step of a failing run after which the failure could no longer be avoided.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "sim/search/base/options.hpp"

namespace walsim::sim {

// A state is doomed if a violation stays within reach whatever happens next, so that only starving
// some process for ever can put it off. From any other state a run can get to safety.
struct Doom {
  std::size_t steps = 0;              // every state of the run is doomed once it has taken so many
  std::optional<Move> escape;         // leads to safety instead of the last of those steps
  std::string why_incomplete;         // if set, an earlier state may be doomed too
  std::size_t states = 0;             // doomed ones, which were all searched
  std::vector<std::string> doubts{};  // why some merges could not be proved
};

enum class Timers : std::uint8_t { at_any_time, only_at_rest };

// `schedule` must end in a violation that shows in a step or at rest. Liveness is not looked at.
Doom find_doom(const Builder& build, const Schedule& schedule, Timers timers,
               const SearchOptions& options);

}  // namespace walsim::sim
