// A repair: a flexible write goes on to the end of the ring, also past the end of a segment.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_write_past_segment_end(Server& server, const sim::Settings& settings) {
  if (!settings.flag("write_past_segment_end")) return;
  server.system.replace(XLogWrite, [](Backend& me, XLogwrtRqst rqst, TimeLine tli, bool flexible) {
    if (flexible) {
      const Size ring_size = me.config.XLOGbuffers * XLOG_BLCKSZ;
      const Lsn written = me.LogwrtResult.Write.get();
      rqst.Write = std::min(rqst.Write, written - written.value % ring_size + ring_size);
    }
    XLogWrite.original(me, rqst, tli, false);
  });
}

const RegisterPatch write_past_segment_end_patch{
    {{{"write_past_segment_end", "off", sim::flag(),
       "Repair: a round of the WAL writer stops at the ring's end only, not at a segment's"}},
     apply_write_past_segment_end}};

}  // namespace
}  // namespace walsim::model
