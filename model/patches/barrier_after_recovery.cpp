// A repair: what a reader loads after it has found recovery over must not date from before.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch barrier_after_recovery_patch{flag_patch(
    {"barrier_after_recovery", "off",
     "Repair: a read barrier follows when RecoveryInProgress finds recovery over", "standby"},
    [](sim::System& system) {
      system.replace(RecoveryInProgress, [](const Backend& me) {
        if (RecoveryInProgress.original(me)) return true;
        if (me.server.standby != nullptr) {
          pg_read_barrier("RecoveryInProgress: after finding recovery over");
        }
        return false;
      });
    })};

}  // namespace walsim::model
