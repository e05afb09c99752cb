// Before 2c8a4e9be2, only committers woke walsenders.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_background_flush_wakes(Server& server, const sim::Settings& settings) {
  if (settings.flag("background_flush_wakes")) return;
  server.system.leave_out(XLogBackgroundFlush, WalSndWakeupProcessRequests);
}

const RegisterPatch background_flush_wakes_patch{
    {{{"background_flush_wakes", "on", sim::flag(),
       "Fix: the WAL writer wakes walsenders after it has flushed"}},
     apply_background_flush_wakes}};

}  // namespace
}  // namespace walsim::model
