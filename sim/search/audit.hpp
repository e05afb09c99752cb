// A key that hides a live variable is the one way in which a search can wrongly say "holds". These
// hold the automata against the real code, and throw a ModelError that says where they differ.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/search/explicit/state_space.hpp"
#include "sim/search/finding.hpp"

namespace walsim::sim {

// Proves the merges of each process against its exact states. Where it cannot, it samples them,
// and returns a sentence on why.
[[nodiscard]] std::vector<std::string> audit_merges(Automata& automata, Budget& budget);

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
