#include "model/systems/examples/litmus.hpp"

#include "sim/config/experiment.hpp"

namespace walsim::properties {
namespace {

using namespace model;

bool watch_outcome(sim::System& system) {
  const auto* test = system.find<LitmusTest>();
  if (test == nullptr) return false;
  system.on<LitmusFinished>([test](const LitmusFinished& event) {
    if (!event.relaxed) return;
    sim::fail("no-relaxed-outcome", test->name + " has its relaxed outcome: " + event.outcome);
  });
  return true;
}

bool watch_end(sim::System& system, sim::GoalId goal) {
  system.on<LitmusFinished>([goal](const LitmusFinished& /*event*/) { sim::reach(goal); });
  return system.find<LitmusTest>() != nullptr;
}

const sim::Register<sim::Property> litmus_properties{
    {"no-relaxed-outcome", "A litmus test never ends in the way that no interleaving explains",
     watch_outcome}};

const sim::Register<sim::Goal> litmus_goals{
    {"litmus-finished", "A litmus test ran to its end", watch_end}};

}  // namespace
}  // namespace walsim::properties
