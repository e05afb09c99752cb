// Before 1d4a0ab19a, a segment got its name without a sync of pg_wal.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch durable_rename_patch{
    flag_patch({"durable_rename", "on", "Fix: sync pg_wal after giving a segment its name"},
               [](sim::System& system) { system.leave_out(durable_rename, fsync_parent_path); })};

}  // namespace walsim::model
