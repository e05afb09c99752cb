#include "model/standby/standby.hpp"

#include <algorithm>
#include <array>

#include "model/ipc/atomics.hpp"
#include "model/replication/send_early.hpp"

namespace walsim::model {
namespace {

SIM_FUNCTION(TimeLine, GetWALInsertionTimeLineIfSet, Backend& me) {
  const Standby& standby = *me.server.standby;
  if (standby.config.promotion == Promotion::never) return {};
  const TimeLine tli = spinlocked_read(standby.XLogRecoveryCtl.InsertTimeLineID);
  sim::note("timeline", [&] {
    return tli == TimeLine{} ? "finds no insertion timeline set"
                             : "finds the insertion timeline set to " + to_string(tli);
  });
  return tli;
}

}  // namespace

std::string to_string(const TimedPosition& position) {
  if (!position.lsn.valid()) return "none";
  return to_string(position.lsn) + " on timeline " + to_string(position.tli);
}

std::string_view to_string(WalRcvState state) {
  constexpr std::array kNames{"WALRCV_STOPPED", "WALRCV_STARTING", "WALRCV_STREAMING",
                              "WALRCV_STOPPING"};
  return kNames.at(static_cast<std::size_t>(state));
}

WalRcvData::WalRcvData(sim::System& system, const std::string& prefix)
    : walRcvState(system, prefix + "walRcvState"),
      receiveStart(system, prefix + "receiveStart"),
      flushedUpto(system, prefix + "flushedUpto"),
      primaryFlush(system, prefix + "primaryFlush"),
      apply_reply_requested(system, prefix + "apply_reply_requested"),
      writtenUpto(system, prefix + "writtenUpto"),
      syncedUpto(system, prefix + "syncedUpto"),
      WalRcvFlushLock(system, prefix + "WalRcvFlushLock") {}

XLogRecoveryCtlData::XLogRecoveryCtlData(sim::System& system, const std::string& prefix, Lsn start)
    : lastReplayedEndRecPtr(system, prefix + "lastReplayedEndRecPtr", {start, kFirstTimeLine}),
      SharedPromoteIsTriggered(system, prefix + "SharedPromoteIsTriggered"),
      InsertTimeLineID(system, prefix + "InsertTimeLineID"),
      recovery_done(system, prefix + "RECOVERY_STATE_DONE") {}

Standby::Standby(Server& its_server, const StandbyConfig& its_config, Connection& connection)
    : server(its_server),
      config(its_config),
      wrconn(connection),
      WalRcv(server.ShmemInitStruct<WalRcvData>(server.system, server.prefix)),
      XLogRecoveryCtl(server.ShmemInitStruct<XLogRecoveryCtlData>(server.system, server.prefix,
                                                                  server.start_lsn)),
      history_file(server.system, server.prefix + "00000002.history") {
  server.standby = this;

  // The ring stays empty until promotion, and nothing is ever inserted on the first timeline.
  XLogCtlData& XLogCtl = server.XLogCtl;
  const Size idx = XLogCtl.XLogRecPtrToBufIdx(server.start_lsn);
  XLogCtl.pages[idx].set({});
  XLogCtl.xlblocks[idx].set({});
  XLogCtl.InsertTimeLineID = kSecondTimeLine;
}

bool RecoveryInProgress(const Backend& me) {
  const Standby* standby = me.server.standby;
  if (standby == nullptr) return false;
  if (standby->config.promotion == Promotion::never) return true;
  const bool done = standby->XLogRecoveryCtl.recovery_done.load();
  sim::note("recovery",
            [&] { return done ? "finds recovery over" : "finds recovery in progress"; });
  if (done && standby->config.barrier_after_recovery) {
    pg_read_barrier("RecoveryInProgress: after finding recovery over");
  }
  return !done;
}

SIM_FUNCTION(TimedPosition, GetXLogReplayRecPtr, Backend& me) {
  const auto replayed = spinlocked_read(me.server.standby->XLogRecoveryCtl.lastReplayedEndRecPtr);
  sim::note("look", [&] { return "reads the replay position, " + to_string(replayed); });
  return replayed;
}

SIM_FUNCTION(TimedPosition, GetWalRcvFlushRecPtr, Backend& me) {
  const TimedPosition usable =
      spinlocked(me.server.standby->WalRcv.flushedUpto, [&] { return usable_wal(me.server); });
  sim::note("look", [&] { return "reads how far received WAL may be used: " + to_string(usable); });
  return usable;
}

// Promotion sets the insertion timeline before it clears away the old one's files.
TimeLine timeline_in_recovery(Backend& me, std::optional<TimeLine> replayTLI) {
  return sim::scope([&] {
    if (me.server.standby->config.read_insertion_timeline) {
      const TimeLine insertTLI = GetWALInsertionTimeLineIfSet(me);
      if (insertTLI != TimeLine{}) return insertTLI;
    }
    return replayTLI ? *replayTLI : GetXLogReplayRecPtr(me).tli;
  });
}

TimedPosition usable_wal(const Server& server) {
  const WalRcvData& WalRcv = server.standby->WalRcv;
  TimedPosition usable = WalRcv.flushedUpto.get();
  if (has_safeguard(server.config, Safeguard::hold_replay)) {
    usable.lsn = std::min(usable.lsn, WalRcv.primaryFlush.get());
  }
  return usable;
}

bool AllowCascadeReplication(const Backend& me) { return me.config.max_wal_senders != Size{0}; }

void WakeupRecovery(Backend& me) { SetLatch(me.server.startupProc->procLatch); }

}  // namespace walsim::model
