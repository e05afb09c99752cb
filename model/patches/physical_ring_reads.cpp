// Up to 16, a physical walsender read only files.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch physical_ring_reads_patch{flag_patch(
    {"physical_ring_reads", "on", "Physical walsenders try the ring first, as in 17 and later",
     "server", Counts::always},
    [](sim::System& system) {
      system.replace_in(XLogSendPhysical, WALReadFromBuffers,
                        [](Backend&, Buffer&, Lsn, Size, TimeLine) { return Size{0}; });
    })};

}  // namespace walsim::model
