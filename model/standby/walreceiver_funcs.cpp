// replication/walreceiverfuncs.c, and a flusher process, which PostgreSQL does not have.
#include "model/ipc/atomics.hpp"
#include "model/replication/send_early.hpp"
#include "model/replication/wakeup.hpp"
#include "model/server/events.hpp"
#include "model/server/fd.hpp"
#include "model/standby/events.hpp"
#include "model/standby/walreceiver.hpp"
#include "model/xlog/segment_files.hpp"

namespace walsim::model {
namespace {

void wait_for_written_wal(Backend& me) {
  const sim::WhenAtRest still_asleep([&] { sim::report(FlusherAsleep{me}); });
  WaitEventSetWait({.latch = me.proc.procLatch, .idle = true});
}

// The lock keeps a walreceiver from ending its stream in the middle of this.
bool flush_written(Backend& me) {
  WalRcvData& WalRcv = me.server.standby->WalRcv;
  WalRcv.WalRcvFlushLock.acquire();
  const TimedPosition written = WalRcv.writtenUpto.load();
  const bool behind = WalRcv.syncedUpto.look([&](Lsn synced) { return synced < written.lsn; });
  if (behind) {
    // The walreceiver itself syncs each segment before it moves on.
    const WalFile file = XLogFileOpen(me, me.geometry.XLByteToPrevSeg(written.lsn), written.tli);
    issue_xlog_fsync(me, file);
    close(me, file);
    count_descriptors(me);
    WalRcv.syncedUpto.store(written.lsn);
    publish_flushed(me, written);
  }
  sim::at("unlock", behind);
  WalRcv.WalRcvFlushLock.release();
  return behind;
}

}  // namespace

void publish_flushed(Backend& me, TimedPosition flushed) {
  sim::Cell<TimedPosition>& flushedUpto = me.server.standby->WalRcv.flushedUpto;
  spinlocked(flushedUpto, [&] {
    if (flushedUpto.get().lsn < flushed.lsn) flushedUpto.set(flushed);
  });
  sim::note("flush",
            [&] { return "has flushed the received WAL up to " + to_string(flushed.lsn); });
  wake_users_of_wal(me);
}

void wake_users_of_wal(Backend& me) {
  sim::report(PositionPublished{me});
  WakeupRecovery(me);
  if (AllowCascadeReplication(me)) WalSndWakeup(me, true, false);
}

SIM_FUNCTION(void, WalRcvFlusherMain, Backend& me) {
  for (;;) {
    sim::at("top");
    wait_for_written_wal(me);
    ResetLatch(me.proc.procLatch);
    if (sim::scope([&] { return flush_written(me); })) WalRcvRequestApplyReply(me);
  }
}

SIM_FUNCTION(void, RequestXLogStreaming, Backend& me, StartReplicationCmd cmd) {
  WalRcvData& WalRcv = me.server.standby->WalRcv;
  // A stream begins with a whole segment, so some bytes are written again.
  cmd.startpoint = cmd.startpoint - me.geometry.XLogSegmentOffset(cmd.startpoint);
  spinlocked(WalRcv.walRcvState, [&] {
    WalRcv.walRcvState.set(WalRcvState::STARTING);
    WalRcv.receiveStart.set(cmd);
    TimedPosition& flushedUpto = WalRcv.flushedUpto.edit();
    if (flushedUpto.tli != cmd.timeline) {
      flushedUpto = {cmd.startpoint, cmd.timeline};
    } else if (has_safeguard(me.config, Safeguard::rewind_on_reconnect)) {
      flushedUpto.lsn = std::min(flushedUpto.lsn, WalRcv.primaryFlush.get());
    }
  });
  sim::note("request", [&] { return "asks for a walreceiver: " + to_string(cmd); });
}

SIM_FUNCTION(bool, WalRcvStreaming, Backend& me) {
  const sim::Cell<WalRcvState>& state = me.server.standby->WalRcv.walRcvState;
  return spinlocked(state, [&] { return state.get() != WalRcvState::STOPPED; });
}

// WALRCV_STOPPING doubles as the SIGTERM.
SIM_FUNCTION(void, ShutdownWalRcv, Backend& me) {
  WalRcvData& WalRcv = me.server.standby->WalRcv;
  sim::Cell<WalRcvState>& state = WalRcv.walRcvState;
  const bool running = spinlocked(state, [&] {
    const bool streaming = state.get() == WalRcvState::STREAMING;
    state.set(streaming ? WalRcvState::STOPPING : WalRcvState::STOPPED);
    WalRcv.receiveStart.set({});
    return streaming;
  });
  if (running) state.await([](WalRcvState now) { return now == WalRcvState::STOPPED; });
}

SIM_FUNCTION(void, WalRcvRequestApplyReply, Backend& me) {
  Standby& standby = *me.server.standby;
  standby.WalRcv.apply_reply_requested.store(true);
  SetLatch(standby.walreceiverProc->procLatch);
}

}  // namespace walsim::model
