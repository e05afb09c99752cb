// A repair: a flexible write goes on to the end of the ring, also past the end of a segment.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch write_past_segment_end_patch{flag_patch(
    {"write_past_segment_end", "off",
     "Repair: a round of the WAL writer stops at the ring's end only, not at a segment's"},
    [](sim::System& system) {
      system.replace(XLogWrite, [](Backend& me, XLogwrtRqst rqst, TimeLine tli, bool flexible) {
        if (flexible) {
          const Size ring_size = me.config.ring_size();
          const Lsn written = me.LogwrtResult.Write.get();
          rqst.Write = std::min(rqst.Write, written - written.value % ring_size + ring_size);
        }
        XLogWrite.original(me, rqst, tli, false);
      });
    })};

}  // namespace walsim::model
