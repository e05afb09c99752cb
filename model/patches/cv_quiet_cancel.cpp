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

void apply_cv_quiet_cancel(Server& server, const sim::Settings& settings) {
  if (settings.flag("cv_quiet_cancel")) return;
  server.system.rewrite(ConditionVariableCancelSleep, cancel_and_pass_on);
}

const RegisterPatch cv_quiet_cancel_patch{
    {{{"cv_quiet_cancel", "on", sim::flag(),
       "Fix: ConditionVariableCancelSleep passes no signal on"}},
     apply_cv_quiet_cancel}};

}  // namespace
}  // namespace walsim::model
