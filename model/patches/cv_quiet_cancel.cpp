// Before 5ffb7c7750, a process that found itself off the wait list passed the signal on.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void cancel_and_pass_on(Backend& me, ConditionVariable& cv) {
  const bool signaled = spinlocked(cv.wakeup, [&] {
    return !cv.contains(me.proc) || std::erase(cv.wakeup.edit(), me.proc.number) == 0;
  });
  if (!signaled) return;
  sim::note("signal", [] { return "finds itself woken, and passes the signal on"; });
  ConditionVariableSignal(me, cv);
}

const RegisterPatch cv_quiet_cancel_patch{flag_patch(
    {"cv_quiet_cancel", "on", "Fix: ConditionVariableCancelSleep passes no signal on"},
    [](sim::System& system) { system.rewrite(ConditionVariableCancelSleep, cancel_and_pass_on); })};

}  // namespace
}  // namespace walsim::model
