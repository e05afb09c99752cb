// Before ca307d5cec, a slot held WAL only from its position in memory.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch keep_saved_restart_lsn_patch{
    flag_patch({"keep_saved_restart_lsn", "on",
                "Fix: a slot holds WAL from its last saved position on", "primary"},
               [](sim::System& system) {
                 system.leave_out(ReplicationSlotsComputeRequiredLSN, "go by the saved position");
               })};

}  // namespace walsim::model
