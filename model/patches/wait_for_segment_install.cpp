// A repair: whoever gave a segment's file its name holds ControlFileLock until that name is
// durable.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch wait_for_segment_install_patch{flag_patch(
    {"wait_for_segment_install", "off",
     "Repair: a writer that finds its segment's file waits for ControlFileLock"},
    [](sim::System& system) {
      system.replace(XLogFileInitInternal, [](Backend& me, SegNo logsegno, TimeLine logtli) {
        const std::optional<WalFile> fd = XLogFileInitInternal.original(me, logsegno, logtli);
        if (fd) me.server.ControlFileLock.cell().await([](bool held) { return !held; });
        return fd;
      });
    })};

}  // namespace walsim::model
