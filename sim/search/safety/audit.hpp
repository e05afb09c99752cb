// These hold the automata against the whole real system, and throw a ModelError that says where
// they differ.
#pragma once

#include <optional>

#include "sim/search/explicit/finding.hpp"
#include "sim/search/explicit/state_space.hpp"

namespace walsim::sim {

// `thorough` is for merges that could not be proved.
enum class Walks : bool { few, thorough };

// Takes random walks on the automata and the whole real system side by side, each starting with
// `prefix`. They keep to a bound on preemptions, so that no goal counts as reached beyond it.
// Returns the first violation that it comes across.
std::optional<Finding> audit_walks(const Builder& build, StateSpace& space, Budget& budget,
                                   const Schedule& prefix, Walks walks = Walks::few);

// The violation that the real system shows after the same steps.
Violation confirm(const Builder& build, Automata& automata, const Finding& finding);

}  // namespace walsim::sim
