// Up to 12, preparing to sleep cleared the latch, at first after joining the wait list.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void clear_own_latch(Backend& me) {
  ResetLatch(me.proc.procLatch);
  sim::note("reset", [] { return "clears its latch"; });
}

void apply_cv_reset_latch(Server& server, const sim::Settings& settings) {
  const std::string& when = settings.text("cv_reset_latch");
  if (when == "before-enqueue") {
    server.system.replace(ConditionVariablePrepareToSleep, [](Backend& me, ConditionVariable& cv) {
      clear_own_latch(me);
      ConditionVariablePrepareToSleep.original(me, cv);
    });
  } else if (when == "after-enqueue") {
    server.system.replace(ConditionVariablePrepareToSleep, [](Backend& me, ConditionVariable& cv) {
      ConditionVariablePrepareToSleep.original(me, cv);
      clear_own_latch(me);
    });
  }
}

const RegisterPatch cv_reset_latch_patch{
    {{{"cv_reset_latch", "never", sim::one_of({"never", "before-enqueue", "after-enqueue"}),
       "Fix: when ConditionVariablePrepareToSleep clears the latch"}},
     apply_cv_reset_latch}};

}  // namespace
}  // namespace walsim::model
