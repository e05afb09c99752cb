// Up to 16, a physical walsender read only files.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_physical_ring_reads(Server& server, const sim::Settings& settings) {
  if (settings.flag("physical_ring_reads")) return;
  server.system.replace_in(XLogSendPhysical, WALReadFromBuffers,
                           [](Backend&, Buffer&, Lsn, Size, TimeLine) { return Size{0}; });
}

const RegisterPatch physical_ring_reads_patch{
    {{{"physical_ring_reads", "on", sim::flag(),
       "Physical walsenders try the ring first, as in 17 and later"}},
     apply_physical_ring_reads,
     "server",
     Counts::always}};

}  // namespace
}  // namespace walsim::model
