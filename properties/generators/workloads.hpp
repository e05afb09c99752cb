// Workloads whose records tend to end at or near the edges of pages and segments.
#pragma once

#include "model/systems/workload.hpp"
#include "properties/generators/draw.hpp"

namespace walsim::properties {

// The text of the setting `workload`, as one list. The edges are hit exactly if the operations
// happen in order on a new server with the draft's segments.
std::string draw_workload(Draw& draw, const sim::Draft& draft, model::Size operations);

// Offers fewer inserters, fewer operations, plainer ones and smaller records.
void simplify_workload(const sim::Draft& draft, sim::Offer offer);

}  // namespace walsim::properties
