// A repair: what a reader loads after it has found recovery over must not date from before.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_barrier_after_recovery(Server& server, const sim::Settings& settings) {
  if (!settings.flag("barrier_after_recovery")) return;
  server.system.replace(RecoveryInProgress, [](const Backend& me) {
    if (RecoveryInProgress.original(me)) return true;
    if (me.server.standby != nullptr)
      pg_read_barrier("RecoveryInProgress: after finding recovery over");
    return false;
  });
}

const RegisterPatch barrier_after_recovery_patch{
    {{{"barrier_after_recovery", "off", sim::flag(),
       "Repair: a read barrier follows when RecoveryInProgress finds recovery over"}},
     apply_barrier_after_recovery,
     "standby"}};

}  // namespace
}  // namespace walsim::model
