#include "properties/generators/plans.hpp"

#include "properties/generators/draw.hpp"

namespace walsim::properties {

using sim::Policy;

sim::Plan draw_plan(std::uint64_t seed) {
  Draw draw(seed);
  sim::Plan plan;
  plan.seed = draw.bits();
  plan.policy = draw.one_of<Policy>({Policy::uniform, Policy::sticky, Policy::pct});
  plan.switch_interval = plan.policy == Policy::pct
                             ? draw.one_of<std::uint32_t>({16, 64, 256, 1024})
                             : draw.one_of<std::uint32_t>({3, 10, 30, 100});
  plan.stall_interval = draw.one_of<std::uint32_t>({0, 30, 100, 1000});
  plan.stall_sites = draw.one_of<std::uint32_t>({0, 4, 12, 32});
  // Timeouts must come slower than the work that each causes, or the system would never rest.
  plan.timer_interval = draw.one_of<std::uint32_t>({0, 0, 100, 1000});
  return plan;
}

sim::Plan draw_real_plan(std::uint64_t seed) {
  sim::Plan plan = draw_plan(seed);
  Draw draw(plan.seed);
  plan.stall_invited = draw.one_of<std::uint32_t>({2, 4, 16});
  return plan;
}

}  // namespace walsim::properties
