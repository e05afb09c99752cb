// Rules out loops by looking at the automata alone, however many states there are. They must have
// every edge that a run can take.
#pragma once

#include "sim/process/obligation.hpp"
#include "sim/search/automata/automata.hpp"

namespace walsim::sim {

// Whether every loop has a timeout in it. Here and below, false means only that it is not proved.
bool loops_need_timeouts(const Automata& automata);

// Whether the debtor alone opens its tickets, and closes them in steps that can neither wait nor
// repeat for ever.
bool settles_by_itself(Automata& automata, const Obligation& obligation);

}  // namespace walsim::sim
