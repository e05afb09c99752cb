// Rules out loops by looking at the automata alone, however many states there are. They must have
// every edge that a run can take.
#pragma once

#include "sim/process/obligation.hpp"
#include "sim/search/automata/automata.hpp"

namespace walsim::sim {

// Those of `steps` that a loop made of them may take. No such loop takes any other.
Path recurrent_among(Path steps);

// Whether every loop has a timeout in it. Here and below, false means only that it is not proved.
bool loops_need_timeouts(const Automata& automata);

// Whether the debtor alone opens its tickets, and closes them in steps that can neither wait nor
// repeat for ever.
bool settles_by_itself(Automata& automata, const Obligation& obligation);

// Its value in the system that `automata` run.
Tickets tickets_in(const Automata& automata, const Cell<Tickets>& cell, Code value);

}  // namespace walsim::sim
