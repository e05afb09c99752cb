// access/transam/xlogrecovery.c: crash recovery and standby mode.
#pragma once

#include <string_view>

#include "model/postgres/access/xlogreader.hpp"
#include "model/postgres/replication/walreceiver.hpp"

namespace walsim::model {

struct XLogRecoveryCtlData {
  XLogRecoveryCtlData(sim::System& system, const std::string& prefix, Lsn start);

  sim::Cell<TimedPosition> lastReplayedEndRecPtr;  // with lastReplayedTLI
  sim::Cell<bool> SharedPromoteIsTriggered;

  // These two are XLogCtl's, where only promotion changes them.
  sim::Cell<TimeLine> InsertTimeLineID;
  sim::Cell<bool> recovery_done;
};

// What a server has besides if it started in standby mode.
struct Standby {
  // Turns the server, as it was bootstrapped, into a standby restored from a base backup.
  Standby(Server& server, Connection& connection);

  Connection& wrconn;
  WalRcvData& WalRcv;
  XLogRecoveryCtlData& XLogRecoveryCtl;
  sim::Cell<TimeLineHistory> history_file;
  PGPROC* walreceiverProc = nullptr;
  bool archive_mode = false;
  bool remote_apply = false;  // the primary's commit records ask for a reply after their replay
};

// There is no archive, so XLOG_FROM_ARCHIVE comes down to pg_wal.
enum class XLogSource : std::uint8_t { XLOG_FROM_PG_WAL, XLOG_FROM_STREAM };

std::string_view to_string(XLogSource source);

// The startup process's globals. ws_file serves as readFile, and ws_tli as curFileTLI.
struct Startup : XLogReaderState {
  explicit Startup(Backend& backend);

  // Closes readFile, and has the next read try another source.
  void fail_source();

  const bool StandbyMode;
  sim::Private<Lsn> RedoStartLSN{"RedoStartLSN"};
  sim::Private<XLogSource> currentSource{"currentSource"};
  sim::Private<bool> lastSourceFailed{"lastSourceFailed"};
  sim::Private<SegNo> readSegNo{"readSegNo"};
  sim::Private<Lsn> flushedUpto{"flushedUpto"};  // how far the open file may be read
  sim::Private<TimeLineHistory> expectedTLEs{"expectedTLEs"};
  sim::Private<TimeLine> replayTLI{"replayTLI", kFirstTimeLine};
  sim::Private<bool> LocalPromoteIsTriggered{"LocalPromoteIsTriggered"};
};

struct EndOfWalRecoveryInfo {
  Lsn RedoStartLSN;
  Lsn lastRec;
  Lsn endOfLog;
  Lsn abortedRecPtr{};
  Lsn missingContrecPtr{};
  Page lastPage{};  // up to endOfLog

  [[nodiscard]] auto fields() const {
    return std::tie(RedoStartLSN, lastRec, endOfLog, abortedRecPtr, missingContrecPtr, lastPage);
  }
};

extern const sim::Function<void(Startup& startup)> InitWalRecovery;
extern const sim::Function<void(Startup& startup)> PerformWalRecovery;
extern const sim::Function<void(Startup& startup, const XLogRecord& record, Lsn previous)>
    ApplyWalRecord;
extern const sim::Function<EndOfWalRecoveryInfo(Startup& startup)> FinishWalRecovery;
extern const sim::Function<std::optional<XLogRecord>(Startup& startup)> ReadRecord;
extern const sim::Function<TimedPosition(Backend& me)> GetXLogReplayRecPtr;
extern const sim::Function<void(Backend& me)> WakeupRecovery;
extern const sim::Function<void(Startup& startup, Lsn lsn, std::string_view complaint)>
    require_record_at;

extern const sim::Function<std::optional<Size>(XLogReaderState& state, Lsn targetPagePtr,
                                               Size reqLen)>
    XLogPageRead;
extern const sim::Function<bool(Startup& startup, Lsn RecPtr)> WaitForWALToBecomeAvailable;
extern const sim::Function<bool(Startup& startup)> rescanLatestTimeLine;
extern const sim::Function<bool(Startup& startup, TimeLine tli)> XLogFileRead;
extern const sim::Function<bool(Startup& startup, Lsn RecPtr)> XLogFileReadAnyTLI;
extern const sim::Function<bool(Startup& startup, Lsn RecPtr)> CheckForStandbyTrigger;
extern const sim::Function<void(Startup& startup)> reject_source;

}  // namespace walsim::model
