// access/transam/xlog.c and its callers: inserting, writing and removing WAL.
#pragma once

#include <optional>

#include "model/postgres/backend.hpp"

namespace walsim::model {

// Its xl_tot_len in 18.
inline constexpr std::uint32_t kEndOfRecoveryRecordSize = 50;

struct EndOfWalRecoveryInfo;

// Memory that a read fills. It is addressed by LSN, so callers need no pointer into it.
using Buffer = sim::Private<WalImage>;

// The space for one record, and the start of the record before it.
struct Reservation {
  Lsn StartPos;
  Lsn EndPos;
  Lsn PrevPtr;
};

// Where XLogInsertRecord() has put a record.
struct Inserted {
  Lsn start;  // ProcLastRecPtr; invalid for a switch that found nothing to do
  Lsn end;
};

// The stores that put a record's bytes on one page.
struct PieceCopy {
  Piece piece;

  void operator()(Page& page) const {
    if (piece.from > 0) page.continue_record(piece.record.xl_tot_len - piece.from);
    page.write(piece);
  }
  [[nodiscard]] auto fields() const { return std::tie(piece); }
};

extern const sim::Function<Inserted(Backend& me, XLogRecord record)> XLogInsertRecord;
extern const sim::Function<Reservation(Backend& me, Size size)> ReserveXLogInsertLocation;
extern const sim::Function<Reservation(Backend& me)> ReserveXLogSwitch;
extern const sim::Function<void(Backend& me, const XLogRecord& record, Lsn EndPos, TimeLine tli)>
    CopyXLogRecordToWAL;
extern const sim::Function<Lsn(Backend& me)> RequestXLogSwitch;
extern const sim::Function<Lsn(Backend& me)> GetXLogInsertRecPtr;
extern const sim::Function<Lsn(Backend& me)> GetXLogInsertEndRecPtr;
extern const sim::Function<Lsn(Backend& me, RecordKind kind, Size xl_tot_len)> XLogInsert;
extern const sim::Function<Lsn(Backend& me, Size bytes, bool synchronous)> RecordTransactionCommit;

extern const sim::Function<void(Backend& me)> WALInsertLockAcquire;
extern const sim::Function<void(Backend& me)> WALInsertLockAcquireExclusive;
extern const sim::Function<void(Backend& me)> WALInsertLockRelease;
extern const sim::Function<void(Backend& me, Lsn insertingAt)> WALInsertLockUpdateInsertingAt;
extern const sim::Function<Lsn(Backend& me, Lsn upto)> WaitXLogInsertionsToFinish;

extern const sim::Function<Size(Backend& me, Lsn ptr, TimeLine tli)> GetXLogBuffer;
extern const sim::Function<Size(Backend& me, Buffer& dstbuf, Lsn startptr, Size count,
                                TimeLine tli)>
    WALReadFromBuffers;
extern const sim::Function<void(Backend& me, Lsn upto, TimeLine tli, bool opportunistic)>
    AdvanceXLInsertBuffer;
extern const sim::Function<bool(const Backend& me, Lsn ptr)> ring_holds;

// Sentences for traces. The first has {} for the page of `ptr`. The second has {0} for the old
// page, {1} for its slot and {2} for the new page, and is left out if the slot was empty.
void note_page(std::string_view kind, Lsn ptr, std::string_view sentence);
void note_eviction(const Backend& me, std::string_view kind, Lsn OldPageEndPtr, Lsn NewPageBeginPtr,
                   std::string_view sentence);

// How far to write, and how far to flush.
struct XLogwrtRqst {
  Lsn Write{};
  Lsn Flush{};
};

extern const sim::Function<void(Backend& me, XLogwrtRqst WriteRqst, TimeLine tli, bool flexible)>
    XLogWrite;
extern const sim::Function<void(Backend& me)> RefreshXLogWriteResult;
extern const sim::Function<Lsn(Backend& me)> GetFlushRecPtr;

// For where the private copies are sure to be refreshed before their next use: stale values would
// only tell equal states apart.
void forget_write_result(Backend& me);
extern const sim::Function<void(Backend& me)> close_finished_segment;

// The WAL writer's static variables.
struct WalWriter {
  Backend& me;

  // In nanoseconds. Nothing if it has never flushed, or is known to have waited long enough since.
  sim::Private<std::optional<std::int64_t>> lastflush{"lastflush"};
};

extern const sim::Function<void(Backend& me, Lsn record)> XLogFlush;
extern const sim::Function<bool(WalWriter& writer)> XLogBackgroundFlush;
extern const sim::Function<void(Backend& me, Lsn asyncXactLSN)> XLogSetAsyncXactLSN;
extern const sim::Function<bool(Backend& me, Lsn record)> XLogNeedsFlush;
extern const sim::Function<void(Backend& me, bool sleeping)> SetWalWriterSleeping;
extern const sim::Function<bool(const Backend& me, Lsn lsn)> exceeds_flush_after;
extern const sim::Function<bool(std::int64_t start, sim::Duration delay, std::string_view question)>
    TimestampDifferenceExceeds;

extern const sim::Function<std::optional<WalFile>(Backend& me, SegNo logsegno, TimeLine logtli)>
    XLogFileInitInternal;
extern const sim::Function<WalFile(Backend& me, SegNo logsegno, TimeLine logtli)> XLogFileInit;
extern const sim::Function<std::optional<SegNo>(
    Backend& me, SegNo segno, std::optional<WalFileName> tmppath, SegNo max_segno, TimeLine tli)>
    InstallXLogFileSegment;
extern const sim::Function<void(Backend& me, bool active)> SetInstallXLogFileSegmentActive;
extern const sim::Function<void(Backend& me, TimeLine destTLI, SegNo segno, TimeLine srcTLI,
                                Size upto)>
    XLogFileCopy;
extern const sim::Function<WalFile(Backend& me, SegNo segno, TimeLine tli)> XLogFileOpen;
extern const sim::Function<void(Backend& me)> XLogFileClose;
extern const sim::Function<void(Backend& me, const WalFile& fd)> issue_xlog_fsync;
extern const sim::Function<void(Backend& me, Lsn endptr, TimeLine tli)> PreallocXlogFiles;
extern const sim::Function<void(Backend& me, SegNo segno, TimeLine tli)> CheckXLogRemoved;
extern const sim::Function<SegNo(Backend& me)> XLogGetLastRemovedSegno;
extern const sim::Function<void(Backend& me, SegNo segno)> UpdateLastRemovedPtr;
extern const sim::Function<void(Backend& me, SegNo segno, SegNo recycleSegNo, Lsn endptr,
                                TimeLine insertTLI)>
    RemoveOldXlogFiles;
extern const sim::Function<void(Backend& me, Lsn switchpoint, TimeLine newTLI)>
    RemoveNonParentXlogFiles;
extern const sim::Function<SegNo(Backend& me, WalFileName segname, SegNo recycleSegNo,
                                 SegNo endlogSegNo, TimeLine insertTLI)>
    RemoveXlogFile;

Error no_such_segment(const WalFileName& name);

// `directory` goes before the name in the message.
Error segment_removed(const Backend& me, SegNo segno, TimeLine tli, std::string_view directory);

// The checkpointer's globals.
struct Checkpointer {
  explicit Checkpointer(Backend& backend)
      : me(backend), RedoRecPtr("RedoRecPtr", me.server.first_checkpoint()) {}

  Backend& me;
  sim::Private<Lsn> RedoRecPtr;
  sim::Private<Size> CheckPointDistanceEstimate{"CheckPointDistanceEstimate"};
};

extern const sim::Function<void(Checkpointer& checkpointer, bool shutdown)> CreateCheckPoint;
extern const sim::Function<void(Checkpointer& checkpointer)> ShutdownXLOG;
extern const sim::Function<void(Backend& me, Lsn recptr, Lsn redo)> UpdateControlFile;
extern const sim::Function<void(Backend& me, TimedPosition point)> UpdateMinRecoveryPoint;
extern const sim::Function<void(Checkpointer& checkpointer)> CreateRestartPoint;
extern const sim::Function<void(Checkpointer& checkpointer, Size nbytes)>
    UpdateCheckPointDistanceEstimate;
extern const sim::Function<SegNo(const Checkpointer& checkpointer)> XLOGfileslop;
extern const sim::Function<SegNo(Backend& me, Lsn recptr, SegNo logSegNo)> KeepLogSeg;
extern const sim::Function<Lsn(Backend& me)> GetRedoRecPtr;
extern const sim::Function<Lsn(Backend& me)> XLogGetReplicationSlotMinimumLSN;
extern const sim::Function<void(Backend& me, Lsn lsn)> XLogSetReplicationSlotMinimumLSN;
extern const sim::Function<Lsn(Backend& me)> LogStandbySnapshot;

extern const sim::Function<void(Backend& me)> StartupXLOG;
extern const sim::Function<TimeLine(Backend& me, const EndOfWalRecoveryInfo& info)>
    begin_new_timeline;
extern const sim::Function<void(Backend& me, TimeLine endTLI, Lsn endOfLog, TimeLine newTLI)>
    XLogInitNewTimeline;
extern const sim::Function<void(Backend& me, Lsn aborted_lsn, Lsn pagePtr, TimeLine newTLI)>
    CreateOverwriteContrecordRecord;
extern const sim::Function<void(Backend& me, const EndOfWalRecoveryInfo& info, TimeLine newTLI)>
    PerformRecoveryXLogAction;
extern const sim::Function<void(Backend& me, xl_end_of_recovery xlrec)> CreateEndOfRecoveryRecord;
extern const sim::Function<void(Backend& me, TimeLine EndOfLogTLI, Lsn EndOfLog, TimeLine newTLI)>
    CleanupAfterArchiveRecovery;
extern const sim::Function<bool(const Backend& me)> RecoveryInProgress;
extern const sim::Function<TimeLine(Backend& me)> GetWALInsertionTimeLineIfSet;

}  // namespace walsim::model
