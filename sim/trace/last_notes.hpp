// The summary of a run of real programs. Such a trace has no reads and writes to follow back.
#pragma once

#include "sim/trace/summary.hpp"

namespace walsim::sim {

// The preemptions, the faults, and the last notes of each kind. A kind of the form PROPERTY/NAME is
// shown only where that property fails.
std::vector<Highlight> last_notes(const Trace& trace, std::size_t most);

}  // namespace walsim::sim
