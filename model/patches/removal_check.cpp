// Before e57cd7f0a1, a walsender never asked whether its segment had been recycled. Asking before
// the read is a wrong fix.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void check_segment_of(Backend& me, Lsn lsn) {
  CheckXLogRemoved(me, me.geometry.XLByteToSeg(lsn), sim::global<WalSender>().seg.ws_tli.get());
}

void apply_removal_check(Server& server, const sim::Settings& settings) {
  const std::string& when = settings.text("removal_check");
  if (when == "after-read") return;
  sim::System& system = server.system;
  system.leave_out(XLogSendPhysical, CheckXLogRemoved);
  system.leave_out(logical_read_xlog_page, CheckXLogRemoved);
  if (when == "never") return;

  system.replace_in(XLogSendPhysical, WALReadFromBuffers,
                    [](Backend& me, Buffer& dstbuf, Lsn startptr, Size count, TimeLine tli) {
                      check_segment_of(me, startptr);
                      return WALReadFromBuffers.original(me, dstbuf, startptr, count, tli);
                    });
  system.replace_in(logical_read_xlog_page, XLogReadDetermineTimeline,
                    [](Backend& me, Lsn wantPage, TimeLine currTLI) {
                      const TimeLineToRead to_read =
                          XLogReadDetermineTimeline.original(me, wantPage, currTLI);
                      check_segment_of(me, wantPage);
                      return to_read;
                    });
}

const RegisterPatch removal_check_patch{
    {{{"removal_check", "after-read", sim::one_of({"after-read", "before-read", "never"}),
       "Fix: when a walsender calls CheckXLogRemoved"}},
     apply_removal_check}};

}  // namespace
}  // namespace walsim::model
