#include "sim/process/event.hpp"

#include <atomic>

#include "sim/process/system.hpp"

namespace walsim::sim {
namespace {

// Apart from dispatch(), which then needs no stack frame for an event that nobody hears.
[[gnu::noinline]] void run_monitors(const Context& context,
                                    std::span<const System::Monitor> monitors, const void* event) {
  // What a monitor sees must not tell the model's states apart.
  const Hash seen = context.frame->seen;
  const detail::AccessScope access(Access::monitor);
  for (const System::Monitor& monitor : monitors) monitor(event);
  context.frame->seen = seen;
}

}  // namespace

std::size_t detail::new_type_id() {
  static std::atomic<std::size_t> count;
  return count++;
}

void detail::dispatch(std::size_t event_type, const void* event) {
  const Context& context = running("calls sim::report()");
  const auto monitors = context.system->monitors(event_type);
  if (!monitors.empty() && !context.killed) run_monitors(context, monitors, event);
}

void fail(std::string_view property, std::string message) {
  const Context& context = running("calls sim::fail()");
  if (!context.killed) context.host->fail({std::string(property), std::move(message)});
}

void reach(GoalId goal) {
  const Context& context = running("calls sim::reach()");
  if (context.killed) return;
  goal == kSoughtGoal ? context.host->fail(context.system->sought) : context.host->reach(goal);
}

}  // namespace walsim::sim
