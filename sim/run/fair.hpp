#pragma once

#include <cstdint>

#include "sim/process/execution.hpp"

namespace walsim::sim {

enum class Ending : std::uint8_t { violated, settled, out_of_steps };

// Stands for the values of all cells.
Hash hash_cells(const System& system);

// Runs the processes in turn. Whenever they come to rest it makes the at-rest checks and lets each
// timer run out once. It ends when timers no longer change anything, with the deadlock check.
Ending finish_fairly(Execution& execution, std::uint64_t most_steps);

}  // namespace walsim::sim
