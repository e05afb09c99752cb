// A repair: a slot is back at its saved position after a crash, so that must keep its WAL too.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch invalidate_by_saved_lsn_patch{flag_patch(
    {"invalidate_by_saved_lsn", "off",
     "Repair: a checkpoint invalidates a slot whose saved position loses its WAL", "primary"},
    [](sim::System& system) {
      system.replace(DetermineSlotInvalidationCause, [](SlotState s, Lsn oldestLSN) {
        if (s.last_saved_restart_lsn.valid()) {
          s.data.restart_lsn = std::min(s.data.restart_lsn, s.last_saved_restart_lsn);
        }
        return DetermineSlotInvalidationCause.original(s, oldestLSN);
      });
    })};

}  // namespace walsim::model
