#pragma once

#include <cstdint>

#include "sim/schedule/plan.hpp"

namespace walsim::properties {

// A scheduler and its habits, for any model.
sim::Plan draw_plan(std::uint64_t seed);

// For real programs, whose breakpoints are there to be stalled at.
sim::Plan draw_real_plan(std::uint64_t seed);

}  // namespace walsim::properties
