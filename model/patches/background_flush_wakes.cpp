// Before 2c8a4e9be2, only committers woke walsenders.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch background_flush_wakes_patch{flag_patch(
    {"background_flush_wakes", "on", "Fix: the WAL writer wakes walsenders after it has flushed"},
    [](sim::System& system) {
      system.leave_out(XLogBackgroundFlush, WalSndWakeupProcessRequests);
    })};

}  // namespace walsim::model
