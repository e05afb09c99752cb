// A repair: whoever gave a segment's file its name holds ControlFileLock until that name is
// durable.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_wait_for_segment_install(Server& server, const sim::Settings& settings) {
  if (!settings.flag("wait_for_segment_install")) return;
  server.system.replace(XLogFileInitInternal, [](Backend& me, SegNo logsegno, TimeLine logtli) {
    const std::optional<WalFile> fd = XLogFileInitInternal.original(me, logsegno, logtli);
    if (fd) me.server.ControlFileLock.cell().await([](bool held) { return !held; });
    return fd;
  });
}

const RegisterPatch wait_for_segment_install_patch{
    {{{"wait_for_segment_install", "off", sim::flag(),
       "Repair: a writer that finds its segment's file waits for ControlFileLock"}},
     apply_wait_for_segment_install}};

}  // namespace
}  // namespace walsim::model
