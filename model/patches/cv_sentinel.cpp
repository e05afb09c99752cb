// Before aced5a92bf, a broadcast went on until it found the wait list empty.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void broadcast_until_empty(Backend& me, ConditionVariable& cv) {
  const auto pop_head = [&] { return spinlocked(cv.wakeup, [&] { return cv.pop_head(); }); };
  std::optional<ProcNumber> proc = pop_head();
  sim::note("broadcast", [&] {
    return "broadcasts on " + cv.wakeup.name() + (proc ? "" : ", where nobody is waiting");
  });
  if (!proc) return;
  sim::report(fact::BroadcastBegun{me});
  for (; proc; proc = pop_head()) {
    sim::at("wake", proc);
    wake_waiter(me, cv, *proc);
  }
  sim::report(fact::BroadcastEnded{me});
}

const RegisterPatch cv_sentinel_patch{flag_patch(
    {"cv_sentinel", "on", "Fix: a broadcast stops at a sentinel, not at an empty wait list"},
    [](sim::System& system) {
      system.rewrite(ConditionVariableBroadcast, broadcast_until_empty);
    })};

}  // namespace
}  // namespace walsim::model
