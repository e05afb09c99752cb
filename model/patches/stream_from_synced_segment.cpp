// A repair: a standby notes on disk the end of each segment that it has received and synced, before
// it tells its primary. It never streams from further on than that or its current record, so it
// leaves no hole; and never from further back, where its slot may have let go.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

// It would be a field of pg_control.
struct SyncedSegments {
  sim::Cell<TimedPosition>& end;
};

void sync_and_note(Backend& me, const WalFile& file) {
  issue_xlog_fsync.original(me, file);
  const auto& receiver = sim::global<WalReceiver>();
  const TimedPosition synced{receiver.LogstreamResult.Write.get(), receiver.startpointTLI.get()};
  if (me.geometry.XLogSegmentOffset(synced.lsn) != 0) return;
  sim::Cell<TimedPosition>& end = me.server.shmem<SyncedSegments>().end;
  sim::atomic({.operation = "update", .cell = &end, .work = sim::Work::fsync}, [&] {
    if (end.get().tli != synced.tli || end.get().lsn < synced.lsn) end.set(synced);
  });
}

// The start of a segment.
Lsn where_to_stream_from(Startup& startup) {
  Backend& me = startup.me;
  const Lsn record = startup.NextRecPtr.get();

  // Where WAL is sent early, what is synced may yet be replaced, unless it is confirmed.
  const TimedPosition synced = me.server.promises.confirmed != nullptr
                                   ? GetWalRcvFlushRecPtr(me)
                                   : me.server.shmem<SyncedSegments>().end.load();
  const bool same_timeline = synced.tli == startup.expectedTLEs.get().tliOfPointInHistory(record);
  const Lsn start = same_timeline ? std::max(record, synced.lsn) : record;
  return me.geometry.round_down_to_segment(start);
}

// What it has read of the record from beyond that point is in doubt. With errormsg set, giving up
// makes ReadRecord() begin the record again.
bool give_up_on_doubtful_part(Startup& startup, Lsn RecPtr) {
  if (CheckForStandbyTrigger.original(startup, RecPtr)) return true;
  if (startup.currentSource != XLogSource::XLOG_FROM_PG_WAL) return false;
  const Geometry& geometry = startup.me.geometry;
  if (geometry.XLByteToPrevSeg(RecPtr) <= geometry.XLByteToSeg(where_to_stream_from(startup))) {
    return false;
  }
  startup.errormsg = "the record at " + to_string(startup.NextRecPtr.peek()) + " is not all synced";
  return true;
}

void apply_stream_from_synced_segment(Server& server, const sim::Settings& settings) {
  if (!settings.flag("stream_from_synced_segment") || server.standby == nullptr) return;
  sim::System& system = server.system;
  auto& end = system.make<sim::Cell<TimedPosition>>(system, server.prefix + "syncedSegments");
  server.keep_through_crashes(end);
  server.ShmemInitStruct<SyncedSegments>(SyncedSegments{end});
  system.replace_in(XLogWalRcvFlush, issue_xlog_fsync, sync_and_note);
  system.replace_in(WaitForWALToBecomeAvailable, CheckForStandbyTrigger, give_up_on_doubtful_part);
  system.replace(RequestXLogStreaming, [](Backend& me, StartReplicationCmd cmd) {
    cmd.startpoint = sim::scope([] { return where_to_stream_from(sim::global<Startup>()); });
    RequestXLogStreaming.original(me, cmd);
  });
}

const RegisterPatch stream_from_synced_segment_patch{
    {{{"stream_from_synced_segment", "off", sim::flag(),
       "Repair: a standby streams from its record's start, or from behind its last synced "
       "segment"}},
     apply_stream_from_synced_segment,
     "standby"}};

}  // namespace

}  // namespace walsim::model
