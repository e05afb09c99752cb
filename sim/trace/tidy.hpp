// Making a counterexample easy to follow.
#pragma once

#include "sim/trace/trace.hpp"

namespace walsim::sim {

// The same failure with fewer switches between processes, and with no more steps. Every change is
// confirmed by running it. A limit ends the work where it is. The result has no label.
Trace tidy(const SubjectMaker& make, Trace trace);

}  // namespace walsim::sim
