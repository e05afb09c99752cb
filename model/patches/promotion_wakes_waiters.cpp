// Before ede6acef49, the invalid position that means "wake all" took the fast path like any other.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch promotion_wakes_waiters_patch{flag_patch(
    {"promotion_wakes_waiters", "on", "Fix: WaitLSNWakeup with no position wakes every waiter",
     "standby"},
    [](sim::System& system) {
      system.replace(wakeupWaiters, [](Backend& me, WaitLSNType lsnType, Lsn currentLSN) {
        const sim::Cell<Lsn>& minWaitedLSN = waiters_for(me.server, lsnType)->minWaitedLSN;
        const auto is_ahead = [&](Lsn least) { return least > currentLSN; };
        if (!currentLSN.valid() && minWaitedLSN.look(is_ahead)) return;
        wakeupWaiters.original(me, lsnType, currentLSN);
      });
    })};

}  // namespace walsim::model
