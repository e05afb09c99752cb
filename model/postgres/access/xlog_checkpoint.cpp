// access/transam/xlog.c: checkpoints, as far as they concern WAL.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

// With `shutdown`, the one that ends crash recovery. Its record is its own redo point.
SIM_FUNCTION(void, CreateCheckPoint, Checkpointer& checkpointer, bool shutdown) {
  Backend& me = checkpointer.me;
  const TimeLine tli = me.XLogCtl.InsertTimeLineID;

  const Inserted redo = XLogInsertRecord(
      me, {.xl_tot_len = shutdown ? kCheckpointRecordSize : kRedoRecordSize,
           .kind = shutdown ? RecordKind::CHECKPOINT_SHUTDOWN : RecordKind::CHECKPOINT_REDO,
           .payload = me.life});
  UpdateCheckPointDistanceEstimate(checkpointer, redo.start - checkpointer.RedoRecPtr.peek());
  checkpointer.RedoRecPtr = redo.start;
  SIM_STEP("publish RedoRecPtr") {
    spinlocked(me.XLogCtl.RedoRecPtr, [&] { me.XLogCtl.RedoRecPtr.set(redo.start); });
    sim::note("redo", [&] { return "moves the redo pointer to " + to_string(redo.start); });
  }

  CheckPointReplicationSlots(me);

  if (!shutdown) sim::scope([&] { LogStandbySnapshot(me); });
  const Lsn recptr =
      shutdown ? redo.end : XLogInsert(me, RecordKind::CHECKPOINT_ONLINE, kCheckpointRecordSize);
  XLogFlush(me, recptr);
  UpdateControlFile(me, recptr, redo.start);

  const SegNo redoSegNo = me.geometry.XLByteToSeg(redo.start);
  SegNo logSegNo = KeepLogSeg(me, recptr, redoSegNo);
  if (InvalidateObsoleteReplicationSlots(me, logSegNo)) {
    logSegNo = KeepLogSeg(me, recptr, redoSegNo);
  }
  RemoveOldXlogFiles(me, logSegNo - 1, XLOGfileslop(checkpointer), recptr, tli);

  if (!shutdown) PreallocXlogFiles(me, recptr, tli);
}

// Only recovery reads pg_control. `recptr` is the end of the checkpoint record.
SIM_FUNCTION(void, UpdateControlFile, Backend& me, Lsn recptr, Lsn redo) {
  if (me.server.postmaster == nullptr) return;
  sim::Cell<ControlFileData>& ControlFile = me.server.postmaster->ControlFile;
  const BytePos start{me.geometry.XLogRecPtrToBytePos(recptr).value -
                      MAXALIGN(kCheckpointRecordSize)};
  const auto unlocked = [&] { return !me.server.ControlFileLock.cell().get(); };
  sim::atomic({.operation = "update", .cell = &ControlFile, .ready = unlocked}, [&] {
    ControlFile.set({me.geometry.XLogBytePosToRecPtr(start), redo});
  });
}

SIM_INLINE_FUNCTION(void, UpdateCheckPointDistanceEstimate, Checkpointer& checkpointer,
                    Size nbytes) {
  checkpointer.CheckPointDistanceEstimate.modify(
      [&](Size& estimate) { estimate = std::max(nbytes, (9 * estimate + nbytes) / 10); });
}

// The highest number that a recycled segment may get.
SIM_INLINE_FUNCTION(SegNo, XLOGfileslop, const Checkpointer& checkpointer) {
  const Config& config = checkpointer.me.config;
  const Geometry& geometry = config.geometry;
  const Lsn lastredoptr = checkpointer.RedoRecPtr.peek();
  const SegNo redoSegNo = geometry.XLByteToSeg(lastredoptr);
  const SegNo minSegNo = redoSegNo + config.min_wal_size / geometry.wal_segment_size - 1;
  const SegNo maxSegNo = redoSegNo + config.max_wal_size / geometry.wal_segment_size - 1;

  // 1 + checkpoint_completion_target, and a tenth more.
  const Size distance = checkpointer.CheckPointDistanceEstimate.peek() * 209 / 100;
  const SegNo recycleSegNo = geometry.XLByteToPrevSeg(lastredoptr + distance) + 1;
  return std::min(std::max(recycleSegNo, minSegNo), maxSegNo);
}

// Lowers `logSegNo`, the oldest segment to keep, for slots and for wal_keep_size.
SIM_FUNCTION(SegNo, KeepLogSeg, Backend& me, Lsn recptr, SegNo logSegNo) {
  const Size wal_segment_size = me.geometry.wal_segment_size;
  const SegNo currSegNo = me.geometry.XLByteToSeg(recptr);
  SegNo segno = currSegNo;

  const Lsn keep = XLogGetReplicationSlotMinimumLSN(me);
  if (keep.valid() && keep < recptr) {
    segno = me.geometry.XLByteToSeg(keep);
    if (const std::optional<Size> limit = me.server.max_slot_wal_keep_size) {
      const Size slot_keep_segs = *limit / wal_segment_size;
      if (currSegNo.value - segno.value > slot_keep_segs) segno = currSegNo - slot_keep_segs;
    }
  }

  const Size keep_segs = me.config.wal_keep_size / wal_segment_size;
  if (currSegNo.value - segno.value < keep_segs) {
    segno = currSegNo.value <= keep_segs ? SegNo{1} : currSegNo - keep_segs;
  }
  return std::min(logSegNo, segno);
}

SIM_INLINE_FUNCTION(Lsn, GetRedoRecPtr, Backend& me) {
  return spinlocked_read(me.XLogCtl.RedoRecPtr);
}

// The oldest position that any slot needs; invalid if there is none.
SIM_FUNCTION(Lsn, XLogGetReplicationSlotMinimumLSN, Backend& me) {
  const Lsn retval = spinlocked_read(me.XLogCtl.replicationSlotMinLSN);
  sim::note("minimum", [&] { return "reads replicationSlotMinLSN: " + lsn_or_none(retval); });
  return retval;
}

SIM_FUNCTION(void, XLogSetReplicationSlotMinimumLSN, Backend& me, Lsn lsn) {
  sim::Cell<Lsn>& minimum = me.XLogCtl.replicationSlotMinLSN;
  spinlocked(minimum, [&] {
    const Lsn old = std::exchange(minimum.edit(), lsn);
    sim::note("minimum", [&] {
      return fmt::format("publishes {} as replicationSlotMinLSN, in place of {}", lsn_or_none(lsn),
                         lsn_or_none(old));
    });
  });
}

// storage/ipc/standby.c

// Returns the end of the record.
SIM_FUNCTION(Lsn, LogStandbySnapshot, Backend& me) {
  constexpr Size kRunningXactsSize = 50;
  const Lsn recptr = XLogInsert(me, RecordKind::RUNNING_XACTS, kRunningXactsSize);
  XLogSetAsyncXactLSN(me, recptr);
  return recptr;
}

}  // namespace walsim::model
