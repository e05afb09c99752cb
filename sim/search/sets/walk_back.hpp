// From a failing state back through the journal of the search by sets, to a run that reaches it.
#pragma once

#include "sim/search/explicit/finding.hpp"
#include "sim/search/sets/visitor.hpp"

namespace walsim::sim {

// `visitor` has met its failure in the last visit of its journal.
Finding run_to_failure(const Workshop& shop, Visitor& visitor);

}  // namespace walsim::sim
