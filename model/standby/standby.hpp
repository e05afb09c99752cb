// What a server has besides if it started in standby mode, and how its processes ask about that.
#pragma once

#include <string>

#include "model/replication/connection.hpp"
#include "model/standby/timeline.hpp"

namespace walsim::model {

enum class Promotion : std::uint8_t { never, any_time, caught_up };

struct StandbyConfig {
  Promotion promotion = Promotion::never;
  bool archive_mode = false;
  bool remote_apply = false;  // the primary's commit records ask for a reply after their replay

  // Fixes that can be switched off.
  bool read_insertion_timeline = true;
  bool open_by_next_segno = true;
  bool retry_bad_page_header = true;

  // Repairs that PostgreSQL does not have.
  bool restream_unverified_record = false;
  bool barrier_after_recovery = false;
};

struct TimedPosition {
  Lsn lsn;
  TimeLine tli;

  bool operator==(const TimedPosition&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(lsn, tli); }
};

enum class WalRcvState : std::uint8_t { STOPPED, STARTING, STREAMING, STOPPING };

std::string to_string(const TimedPosition& position);
std::string_view to_string(WalRcvState state);

// Under its spinlock, except for the last three.
struct WalRcvData {
  WalRcvData(sim::System& system, const std::string& prefix);

  sim::Cell<WalRcvState> walRcvState;
  sim::Cell<StartReplicationCmd> receiveStart;
  sim::Cell<TimedPosition> flushedUpto;  // with receivedTLI
  sim::Cell<Lsn> primaryFlush;           // send_limit=inserted-guarded: as last announced
  sim::Cell<bool> apply_reply_requested;

  // Between the walreceiver and a flusher, about the current stream.
  sim::Cell<TimedPosition> writtenUpto;
  sim::Cell<Lsn> syncedUpto;
  sim::Lock WalRcvFlushLock;
};

struct XLogRecoveryCtlData {
  XLogRecoveryCtlData(sim::System& system, const std::string& prefix, Lsn start);

  sim::Cell<TimedPosition> lastReplayedEndRecPtr;  // with lastReplayedTLI
  sim::Cell<bool> SharedPromoteIsTriggered;

  // These two are XLogCtl's, where only promotion changes them.
  sim::Cell<TimeLine> InsertTimeLineID;
  sim::Cell<bool> recovery_done;
};

struct Standby {
  // Turns the server, as it was bootstrapped, into a standby restored from a base backup.
  Standby(Server& its_server, const StandbyConfig& its_config, Connection& connection);

  Server& server;
  const StandbyConfig config;
  Connection& wrconn;
  WalRcvData& WalRcv;
  XLogRecoveryCtlData& XLogRecoveryCtl;
  sim::Cell<TimeLineHistory> history_file;

  PGPROC* walreceiverProc = nullptr;
  PGPROC* flusherProc = nullptr;

  // On its primary, unless that is scripted.
  const PGPROC* walsenderProc = nullptr;
  bool has_slot = false;
};

// A step only where the answer can change.
bool RecoveryInProgress(const Backend& me);

extern const sim::Function<TimedPosition(Backend& me)> GetXLogReplayRecPtr;
extern const sim::Function<TimedPosition(Backend& me)> GetWalRcvFlushRecPtr;

// The timeline that a page callback goes by while recovery is in progress.
TimeLine timeline_in_recovery(Backend& me, std::optional<TimeLine> replayTLI = {});

// GetWalRcvFlushRecPtr() without its step: how far received WAL may be used.
TimedPosition usable_wal(const Server& server);

// Whether max_wal_senders is above 0; hot_standby is always on.
bool AllowCascadeReplication(const Backend& me);

// Sets recoveryWakeupLatch, for which the startup process's own latch stands.
void WakeupRecovery(Backend& me);

}  // namespace walsim::model
