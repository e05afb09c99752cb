// access/transam/xlogrecovery.c: crash recovery and standby mode.
#pragma once

#include <deque>
#include <string_view>

#include "model/postgres/access/xlogreader.hpp"
#include "model/postgres/replication/walreceiver.hpp"

namespace walsim::model {

// A checkpoint record that a standby has replayed.
struct ReplayedCheckPoint {
  Lsn lsn;
  TimedPosition end;
  Lsn redo;

  bool operator==(const ReplayedCheckPoint&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(lsn, end, redo); }
};

// Recovery's shared memory. Only a server that started as a standby has it.
struct XLogRecoveryCtlData {
  XLogRecoveryCtlData(sim::System& system, const std::string& prefix, Lsn start);

  sim::Cell<TimedPosition> lastReplayedEndRecPtr;  // with lastReplayedTLI
  sim::Cell<bool> SharedPromoteIsTriggered;

  // These are XLogCtl's, where only a standby changes them.
  sim::Cell<TimeLine> InsertTimeLineID;
  sim::Cell<bool> recovery_done;
  sim::Cell<bool> InstallXLogFileSegmentActive;
  sim::Cell<ReplayedCheckPoint> lastCheckPoint;
};

// What a server has besides if it started in standby mode. The server points to it, so it must not
// move. The connection is not its own.
struct Standby {
  // Turns the server, as it was bootstrapped, into a standby restored from a base backup.
  Standby(Server& server, Connection& connection, const StandbyRole& role);

  // These are no steps. A file that does not exist is empty.
  [[nodiscard]] sim::Cell<TimeLineHistory>& history_file(TimeLine tli);
  [[nodiscard]] TimeLineHistory newest_history() const;
  [[nodiscard]] bool reports_replay() const { return remote_apply || all_replies; }

  Connection& wrconn;
  WalRcvData& WalRcv;
  XLogRecoveryCtlData& XLogRecoveryCtl;
  std::deque<sim::Cell<TimeLineHistory>> history_files;  // from the second timeline on
  sim::Cell<bool> standby_signal;
  PGPROC* walreceiverProc = nullptr;
  bool archive_mode = false;
  bool remote_apply = false;  // the primary's commit records ask for a reply after their replay
  bool all_replies = false;   // else it leaves out those that no commit waits for

  // The workload has a record that is only a header. In PostgreSQL only a switch is, and its
  // standby would wait behind each such record for more WAL.
  bool has_bare_records = false;
};

// There is no archive, so XLOG_FROM_ARCHIVE comes down to pg_wal.
enum class XLogSource : std::uint8_t { XLOG_FROM_PG_WAL, XLOG_FROM_STREAM };

std::string_view to_string(XLogSource source);

// The startup process's globals. ws_file serves as readFile, and ws_tli as curFileTLI.
struct Startup : XLogReaderState {
  Startup(Backend& backend, bool standby_signal_file_found);

  // Closes readFile, and has the next read try another source.
  void fail_source();

  const sim::Global<Startup> global{*this};
  const bool ArchiveRecoveryRequested;
  bool StandbyMode = false;  // from the end of InitWalRecovery() to FinishWalRecovery()
  sim::Private<Lsn> RedoStartLSN{"RedoStartLSN"};
  sim::Private<XLogSource> currentSource{"currentSource"};
  sim::Private<bool> lastSourceFailed{"lastSourceFailed"};
  sim::Private<SegNo> readSegNo{"readSegNo"};
  sim::Private<Lsn> flushedUpto{"flushedUpto"};  // how far the open file may be read
  sim::Private<TimeLineHistory> expectedTLEs{"expectedTLEs"};
  sim::Private<TimeLine> replayTLI{"replayTLI", kFirstTimeLine};
  sim::Private<bool> LocalPromoteIsTriggered{"LocalPromoteIsTriggered"};
  sim::Private<TimedPosition> minRecoveryPoint{"minRecoveryPoint"};
  sim::Private<bool> inconsistent{"!reachedConsistency"};
  sim::Private<std::optional<std::int64_t>> last_fail_time{"last_fail_time"};  // in nanoseconds

  // Stands for the redo pointer in the next checkpoint record. It is kept only for restartpoints.
  sim::Private<Lsn> lastRedoRecord{"last CHECKPOINT_REDO"};
};

// What FinishWalRecovery() tells StartupXLOG() about the end of the log.
struct EndOfWalRecoveryInfo {
  bool ArchiveRecoveryRequested;
  Lsn RedoStartLSN;
  Lsn lastRec;
  TimeLine lastRecTLI;
  Lsn endOfLog;
  TimeLineHistory expectedTLEs;  // of recoveryTargetTLI
  TimeLine endOfLogTLI{};
  Lsn abortedRecPtr{};
  Lsn missingContrecPtr{};
  Page lastPage{};  // up to endOfLog

  [[nodiscard]] auto fields() const {
    return std::tie(ArchiveRecoveryRequested, RedoStartLSN, lastRec, lastRecTLI, endOfLog,
                    expectedTLEs, endOfLogTLI, abortedRecPtr, missingContrecPtr, lastPage);
  }
};

extern const sim::Function<bool(Backend& me)> readRecoverySignalFile;
extern const sim::Function<void(Backend& me)> RemoveStandbySignalFile;
extern const sim::Function<void(Startup& startup)> InitWalRecovery;
extern const sim::Function<void(Startup& startup)> PerformWalRecovery;
extern const sim::Function<void(Startup& startup)> CheckRecoveryConsistency;
extern const sim::Function<void(Startup& startup, const XLogRecord& record, Lsn previous)>
    ApplyWalRecord;
extern const sim::Function<void(Startup& startup, xl_end_of_recovery xlrec)> checkTimeLineSwitch;
extern const sim::Function<void(Startup& startup, const XLogRecord& record)> xlogrecovery_redo;
extern const sim::Function<void(Startup& startup, const XLogRecord& record)> RecoveryRestartPoint;
extern const sim::Function<EndOfWalRecoveryInfo(Startup& startup)> FinishWalRecovery;
extern const sim::Function<std::optional<XLogRecord>(Startup& startup)> ReadRecord;
extern const sim::Function<TimedPosition(Backend& me)> GetXLogReplayRecPtr;
extern const sim::Function<void(Backend& me)> WakeupRecovery;
extern const sim::Function<void(Startup& startup, Lsn lsn, std::string_view complaint)>
    require_record_at;

extern const sim::Function<std::optional<Size>(XLogReaderState& state, Lsn targetPagePtr,
                                               Size reqLen)>
    XLogPageRead;
extern const sim::Function<bool(const Backend& me, Lsn targetPagePtr)> retries_page;
extern const sim::Function<bool(Startup& startup, Lsn RecPtr)> WaitForWALToBecomeAvailable;
extern const sim::Function<void(Startup& startup)> wait_for_retry;
extern const sim::Function<void(Startup& startup, const sim::Timer* timeout)> wait_for_wakeup;
extern const sim::Function<Lsn(const Startup& startup, Lsn RecPtr)> wal_needed_for;
extern const sim::Function<bool(Startup& startup)> rescanLatestTimeLine;
extern const sim::Function<bool(Startup& startup, TimeLine tli)> XLogFileRead;
extern const sim::Function<bool(Startup& startup, Lsn RecPtr)> XLogFileReadAnyTLI;
extern const sim::Function<bool(Startup& startup, Lsn RecPtr)> CheckForStandbyTrigger;
extern const sim::Function<bool(Backend& me)> PromoteIsTriggered;
extern const sim::Function<void(Startup& startup)> reject_source;

}  // namespace walsim::model
