// Up to 18, vacuum reset fp_next_slot without a lock.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_fsm_vacuum_lock(Server& server, const sim::Settings& settings) {
  if (settings.flag("fsm_vacuum_lock")) return;
  server.system.leave_out(fsm_vacuum_page, BufferLockAcquire);
  server.system.leave_out(fsm_vacuum_page, BufferLockUnlock);
  server.system.replace_in(fsm_vacuum_page, BufferBeginSetHintBits,
                           [](BufferUser& /*me*/, BufferDesc& /*buf*/) { return true; });
}

const RegisterPatch fsm_vacuum_lock_patch{
    {{{"fsm_vacuum_lock", "on", sim::flag(),
       "Fix: fsm_vacuum_page locks the page before it resets fp_next_slot"}},
     apply_fsm_vacuum_lock,
     "shared-buffers"}};

}  // namespace
}  // namespace walsim::model
