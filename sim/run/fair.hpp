#pragma once

#include <cstdint>

#include "sim/run/subject.hpp"

namespace walsim::sim {

// How a run has ended. `settled` is at rest, with timers that change nothing any more.
enum class Ending : std::uint8_t { violated, settled, out_of_steps };

// Runs the ready processes until none is left, and then makes the checks at rest.
void come_to_rest(Subject& run, std::uint64_t most_steps);

// Runs the processes in turn. Whenever they come to rest it makes the at-rest checks and lets each
// timer run out once. It ends when timers no longer change anything, with the deadlock check.
Ending finish_fairly(Subject& run, std::uint64_t most_steps);

}  // namespace walsim::sim
