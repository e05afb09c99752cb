// A repair: a stream must not leave out a part of the current record that a power loss may have
// torn. No CRC has covered that part yet.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

// With errormsg set, giving up makes ReadRecord() ask for the record from its start.
bool give_up_on_unverified_record(Startup& startup, Lsn RecPtr) {
  if (CheckForStandbyTrigger.original(startup, RecPtr)) return true;
  if (startup.currentSource != XLogSource::XLOG_FROM_PG_WAL) return false;

  const Geometry& geometry = startup.me.geometry;
  const Lsn startpoint = geometry.segment_start(geometry.XLByteToPrevSeg(RecPtr));
  if (startup.NextRecPtr >= startpoint || GetWalRcvFlushRecPtr(startup.me).lsn >= startpoint) {
    return false;
  }
  startup.errormsg =
      "the first part of the record at " + to_string(startup.NextRecPtr.peek()) + " may be torn";
  return true;
}

void apply_restream_unverified_record(Server& server, const sim::Settings& settings) {
  if (!settings.flag("restream_unverified_record")) return;
  server.system.replace(CheckForStandbyTrigger, give_up_on_unverified_record);
}

const RegisterPatch restream_unverified_record_patch{
    {{{"restream_unverified_record", "off", sim::flag(),
       "Repair: stream a record from its start, unless its first part is known to be flushed"}},
     apply_restream_unverified_record,
     "standby"}};

}  // namespace
}  // namespace walsim::model
