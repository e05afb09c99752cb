// Before ca307d5cec, a slot held WAL only from its position in memory.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_keep_saved_restart_lsn(Server& server, const sim::Settings& settings) {
  if (settings.flag("keep_saved_restart_lsn")) return;
  server.system.leave_out(ReplicationSlotsComputeRequiredLSN, "go by the saved position");
}

const RegisterPatch keep_saved_restart_lsn_patch{
    {{{"keep_saved_restart_lsn", "on", sim::flag(),
       "Fix: a slot holds WAL from its last saved position on"}},
     apply_keep_saved_restart_lsn,
     "primary"}};

}  // namespace
}  // namespace walsim::model
