// Up to 18, vacuum reset fp_next_slot without a lock.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch fsm_vacuum_lock_patch{flag_patch(
    {"fsm_vacuum_lock", "on", "Fix: fsm_vacuum_page locks the page before it resets fp_next_slot",
     "shared-buffers"},
    [](sim::System& system) {
      system.leave_out(fsm_vacuum_page, BufferLockAcquire);
      system.leave_out(fsm_vacuum_page, BufferLockUnlock);
      system.replace_in(fsm_vacuum_page, BufferBeginSetHintBits,
                        [](BufferUser& /*me*/, BufferDesc& /*buf*/) { return true; });
    })};

}  // namespace walsim::model
