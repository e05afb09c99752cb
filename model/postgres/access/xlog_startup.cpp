// access/transam/xlog.c: from the start of recovery to a server that writes WAL.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

// After a crash, replays pg_wal from the last checkpoint; on a standby, replays until promotion.
// Then prepares the server to write on where that ends.
SIM_FUNCTION(void, StartupXLOG, Backend& me) {
  Standby* standby = me.server.standby;
  const TimeLine newTLI = me.XLogCtl.InsertTimeLineID;
  if (me.life > 0) SyncDataDirectory(me);
  if (standby == nullptr) StartupReplicationSlots(me);

  EndOfWalRecoveryInfo info = sim::scope([&] {
    Startup startup(me);
    InitWalRecovery(startup);
    PerformWalRecovery(startup);
    return FinishWalRecovery(startup);
  });

  if (standby != nullptr) {
    info.lastPage = XLogInitNewTimeline(me, info.endOfLog);
    writeTimeLineHistory(me, info.endOfLog);
    sim::report(fact::TimeLineEnded{me, info.endOfLog});
    sim::Cell<TimeLine>& InsertTimeLineID = standby->XLogRecoveryCtl.InsertTimeLineID;
    spinlocked(InsertTimeLineID, [&] { InsertTimeLineID.set(newTLI); });
    sim::note("timeline", [&] { return "sets InsertTimeLineID to " + to_string(newTLI); });
  }

  // The first part of a broken record may have been sent, so it must stay as it is.
  const bool overwrite = info.missingContrecPtr.valid();
  const Lsn EndOfLog = overwrite ? info.missingContrecPtr : info.endOfLog;

  // The insert position, the ring and the results. One step, as nobody else is writing.
  sim::atomic({.operation = "initialize", .cell = &me.XLogCtl.Insert}, [&] {
    me.XLogCtl.begin_at(me.geometry, info.lastRec, EndOfLog, info.lastPage);
    for (const auto& callback : me.server.on_resume) callback(EndOfLog);
    sim::note("resume", [&] {
      const std::string text = "resumes the log at " + to_string(EndOfLog);
      if (!info.abortedRecPtr.valid()) return text;
      return fmt::format("{}, {} the first part of the broken record at {}", text,
                         overwrite ? "behind" : "on top of", to_string(info.abortedRecPtr));
    });
    sim::report(fact::WalResumed{me, info.endOfLog, EndOfLog});
    sim::report(PositionPublished{me});
  });

  if (standby == nullptr) PreallocXlogFiles(me, EndOfLog, newTLI);
  if (overwrite) CreateOverwriteContrecordRecord(me, EndOfLog, newTLI);
  PerformRecoveryXLogAction(me, info.RedoStartLSN);
  if (standby == nullptr) return;

  CleanupAfterArchiveRecovery(me, EndOfLog);
  sim::Cell<bool>& recovery_done = standby->XLogRecoveryCtl.recovery_done;
  spinlocked(recovery_done, [&] { recovery_done.set(true); });
  sim::note("promoted", [] { return "declares recovery over"; });
  sim::report(PositionPublished{me});
  WalSndWakeup(me, true, true);
}

// Copies the last segment up to `endOfLog`, and returns its last page. Nobody looks for the new
// file before the insertion timeline is set, so it needs no temporary name.
SIM_FUNCTION(Page, XLogInitNewTimeline, Backend& me, Lsn endOfLog) {
  using Contents = WalDirectory::Contents;
  const SegNo segno = me.geometry.XLByteToSeg(endOfLog);
  const Size upto = me.geometry.XLogSegmentOffset(endOfLog);
  Contents copy;
  if (upto != 0) {
    const WalFile source = XLogFileOpen(me, segno, kFirstTimeLine);
    copy = me.server.pg_wal.pread(source, [&](const Contents& file) {
      Contents part;
      for (Size offset = 0; offset < upto; offset += XLOG_BLCKSZ) {
        part.edit_block(offset / XLOG_BLCKSZ)
            .copy_from(file.block(offset / XLOG_BLCKSZ), 0, std::min(XLOG_BLCKSZ, upto - offset));
      }
      return part;
    });
    close(me, source);
  }

  const WalFile target = XLogFileInit(me, segno, kSecondTimeLine);
  me.server.pg_wal.pwrite(target, [&](Contents& file) { file = copy; });
  issue_xlog_fsync(me, target);
  sim::note("copy", [&] {
    return fmt::format("has copied the WAL up to {} to {}", to_string(endOfLog),
                       to_string(target.opened_as));
  });
  close(me, target);
  return copy.block(upto / XLOG_BLCKSZ);
}

// The flag tells readers that the record which they are putting together has no end.
SIM_FUNCTION(void, CreateOverwriteContrecordRecord, Backend& me, Lsn pagePtr, TimeLine newTLI) {
  constexpr Size kRecordSize = 42;
  WALInsertLockAcquire(me);
  me.XLogCtl.pages[GetXLogBuffer(me, pagePtr, newTLI)].store_part(
      [](Page& page) { page.header.xlp_info |= XLP_FIRST_IS_OVERWRITE_CONTRECORD; });
  WALInsertLockRelease(me);
  XLogFlush(me, XLogInsert(me, RecordKind::OVERWRITE_CONTRECORD, kRecordSize));
}

// PostgreSQL has the checkpointer make the checkpoint, while the startup process waits.
SIM_FUNCTION(void, PerformRecoveryXLogAction, Backend& me, Lsn PriorRedoPtr) {
  if (me.server.standby != nullptr) return CreateEndOfRecoveryRecord(me);
  Checkpointer checkpointer(me);
  checkpointer.RedoRecPtr = PriorRedoPtr;
  CreateCheckPoint(checkpointer, true);
}

SIM_FUNCTION(void, CreateEndOfRecoveryRecord, Backend& me) {
  XLogFlush(me, XLogInsert(me, RecordKind::END_OF_RECOVERY, kEndOfRecoveryRecordSize));
}

SIM_FUNCTION(void, CleanupAfterArchiveRecovery, Backend& me, Lsn EndOfLog) {
  RemoveNonParentXlogFiles(me, EndOfLog);
  if (me.geometry.XLogSegmentOffset(EndOfLog) == 0 || !me.server.standby->archive_mode) return;

  // No reader would open a .partial file, so here it simply loses its name.
  const WalFileName name =
      me.geometry.XLogFileName(kFirstTimeLine, me.geometry.XLByteToPrevSeg(EndOfLog));
  me.server.pg_wal.unlink(name);
  sim::note("rename", [&] { return fmt::format("renames {0} to {0}.partial", to_string(name)); });
  fsync_parent_path(me);
}

// A step only where the answer can change.
SIM_INLINE_FUNCTION(bool, RecoveryInProgress, const Backend& me) {
  if (me.server.standby == nullptr) return false;
  if (!me.server.standby_role->may_be_promoted) return true;
  const bool done = me.server.standby->XLogRecoveryCtl.recovery_done.load();
  sim::note("recovery",
            [&] { return done ? "finds recovery over" : "finds recovery in progress"; });
  return !done;
}

// Promotion sets the insertion timeline before it clears away the old one's files.
SIM_FUNCTION(TimeLine, GetWALInsertionTimeLineIfSet, Backend& me) {
  if (!me.server.standby_role->may_be_promoted) return {};
  const TimeLine tli = spinlocked_read(me.server.standby->XLogRecoveryCtl.InsertTimeLineID);
  sim::note("timeline", [&] {
    return tli == TimeLine{} ? "finds no insertion timeline set"
                             : "finds the insertion timeline set to " + to_string(tli);
  });
  return tli;
}

}  // namespace walsim::model
