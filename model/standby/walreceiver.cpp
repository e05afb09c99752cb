#include "model/standby/walreceiver.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/ipc/atomics.hpp"
#include "model/replication/send_early.hpp"
#include "model/server/fd.hpp"
#include "model/standby/events.hpp"
#include "model/standby/unconfirmed_tail.hpp"
#include "model/xlog/segment_files.hpp"

namespace walsim::model {
namespace {

constexpr sim::Timer kStatusInterval{"wal_receiver_status_interval", std::chrono::seconds(10)};

bool must_exit(const WalReceiver& receiver) {
  return receiver.standby.wrconn.state.get() == ConnectionState::closed ||
         receiver.WalRcv.walRcvState.get() == WalRcvState::STOPPING;
}

enum class Reply : std::uint8_t { if_written_or_flushed, if_anything_moved, always };

SIM_FUNCTION(void, XLogWalRcvSendReply, WalReceiver& receiver, Reply when) {
  Connection& wrconn = receiver.standby.wrconn;
  if (wrconn.ignores_replies) return;
  StandbyReply reply{receiver.LogstreamResult.Write.peek(), receiver.LogstreamResult.Flush.peek(),
                     receiver.last_reply.peek().apply};
  if (receiver.standby.has_slot &&
      has_safeguard(receiver.me.config, Safeguard::slot_follows_confirmed)) {
    reply.confirmed = GetWalRcvFlushRecPtr(receiver.me).lsn;
  }
  if (when == Reply::if_written_or_flushed && receiver.last_reply == reply) return;
  if (receiver.standby.config.remote_apply) reply.apply = GetXLogReplayRecPtr(receiver.me).lsn;
  if (when != Reply::always && receiver.last_reply == reply) return;

  receiver.last_reply = reply;
  sim::at("send");
  sim::atomic({.operation = "send", .cell = &wrconn.to_primary.arrived}, [&] {
    if (wrconn.is_streaming()) wrconn.to_primary.put(reply);
  });
  sim::note("reply", [&] { return "replies: " + to_string(reply); });
}

SIM_FUNCTION(void, XLogWalRcvFlush, WalReceiver& receiver, bool dying) {
  auto& LogstreamResult = receiver.LogstreamResult;
  if (LogstreamResult.Flush >= LogstreamResult.Write.peek()) return;
  issue_xlog_fsync(receiver.me, receiver.recvFile.get().value());
  LogstreamResult.Flush = LogstreamResult.Write.peek();
  sim::at("synced");
  publish_flushed(receiver.me, {LogstreamResult.Flush.peek(), receiver.tli});
  if (!dying) XLogWalRcvSendReply(receiver, Reply::if_written_or_flushed);
}

SIM_FUNCTION(void, XLogWalRcvClose, WalReceiver& receiver) {
  XLogWalRcvFlush(receiver, false);
  close(receiver.me, receiver.recvFile);
  receiver.recvSegNo = SegNo{};
}

// Just these bytes go out, not whole pages. Returns where it got to.
Lsn pg_pwrite(WalReceiver& receiver, const WalImage& wal, Lsn from, Lsn upto) {
  Backend& me = receiver.me;
  const Lsn reached =
      me.server.pg_wal.pwrite(receiver.recvFile.get().value(), [&](WalDirectory::Contents& file) {
        const Lsn end = from + bytes_transferred(me, from, upto - from);
        for (Lsn at = from; at < end; at = at.page_end()) {
          file.edit_block(me.geometry.XLogSegmentOffset(at) / XLOG_BLCKSZ)
              .copy_from(wal.page(at), at.page_offset(),
                         std::min(end, at.page_end()) - at.page_start());
        }
        return end;
      });
  sim::note("write", [&] {
    return fmt::format("writes {} to {} to its {}", to_string(from), to_string(reached),
                       to_string(receiver.recvFile.peek()->opened_as));
  });
  sim::report(StandbyWalChanged{me, reached - from, false});
  return reached;
}

SIM_FUNCTION(void, XLogWalRcvWrite, WalReceiver& receiver, const WalImage& wal) {
  Backend& me = receiver.me;
  for (Lsn recptr = wal.start(); recptr < wal.end();) {
    sim::at("next write", recptr);
    const SegNo segno = me.geometry.XLByteToSeg(recptr);
    const Lsn segment_end = me.geometry.segment_start(segno + 1);
    if (!is_open(receiver.recvFile)) {
      receiver.recvSegNo = segno;
      receiver.recvFile = XLogFileInit(me, segno, receiver.tli);
    }
    const Lsn upto = std::min(wal.end(), segment_end);
    if (receiver.tail_in_doubt == true) erase_tail_if_stale(receiver, wal, recptr, upto);
    sim::at("write", recptr);
    recptr = pg_pwrite(receiver, wal, recptr, upto);
    receiver.LogstreamResult.Write = recptr;
    count_descriptors(me, &receiver.recvFile);
    if (recptr == segment_end) XLogWalRcvClose(receiver);
  }
}

void note_primary_flush(Backend& me, Lsn primary_flush) {
  sim::Cell<Lsn>& primaryFlush = me.server.standby->WalRcv.primaryFlush;
  const bool frees_wal = spinlocked(primaryFlush, [&] {
    const Lsn before = usable_wal(me.server).lsn;
    if (primaryFlush.get() < primary_flush) primaryFlush.set(primary_flush);
    return usable_wal(me.server).lsn > before;
  });
  sim::note("confirm",
            [&] { return "learns that the primary has flushed " + to_string(primary_flush); });
  if (frees_wal) wake_users_of_wal(me);
}

SIM_FUNCTION(void, XLogWalRcvProcessMsg, WalReceiver& receiver, const WalMessage& message) {
  if (message.primary_flush.valid()) note_primary_flush(receiver.me, message.primary_flush);
  sim::at("write");
  XLogWalRcvWrite(receiver, message.wal);
}

// Nothing if no message has arrived. After the first of a batch, the next may be late.
SIM_FUNCTION(std::optional<WalMessage>, walrcv_receive, Connection& wrconn, bool first) {
  return sim::atomic({.operation = "recv", .cell = &wrconn.to_standby.arrived},
                     [&]() -> std::optional<WalMessage> {
                       if (wrconn.to_standby.arrived.get().empty()) return std::nullopt;
                       if (!first && !sim::now() && sim::choose("is the next message late", 2) == 1)
                         return {};
                       std::optional<WalMessage> message = wrconn.to_standby.take();
                       sim::note("receive", [&] { return "receives " + to_string(*message); });
                       return message;
                     });
}

void flush_or_hand_over(WalReceiver& receiver) {
  PGPROC* flusher = receiver.standby.flusherProc;
  if (flusher == nullptr) return XLogWalRcvFlush(receiver, false);
  if (receiver.LogstreamResult.Flush >= receiver.LogstreamResult.Write.peek()) return;
  receiver.WalRcv.writtenUpto.store({receiver.LogstreamResult.Write.peek(), receiver.tli});
  SetLatch(flusher->procLatch);
}

// Takes all the messages there are. Returns the switch point if the timeline has ended.
Lsn receive_batch(WalReceiver& receiver) {
  for (bool first = true;; first = false) {
    sim::at("receive", first);
    const std::optional<WalMessage> message = walrcv_receive(receiver.standby.wrconn, first);
    if (!message && first) return {};
    if (!message) break;
    if (message->switchpoint.valid()) return message->switchpoint;
    sim::at("process", message);
    XLogWalRcvProcessMsg(receiver, *message);
  }
  // The write is thus reported before the fsync.
  sim::at("batch done");
  XLogWalRcvSendReply(receiver, Reply::if_written_or_flushed);
  flush_or_hand_over(receiver);
  return {};
}

void answer_latch(WalReceiver& receiver) {
  WalRcvData& WalRcv = receiver.WalRcv;
  ResetLatch(receiver.me.proc.procLatch);
  if (!WalRcv.apply_reply_requested.load()) return;
  WalRcv.apply_reply_requested.store(false);
  pg_memory_barrier("WalReceiverMain: after clearing apply_reply_requested");
  if (receiver.standby.flusherProc != nullptr) {
    WalRcv.syncedUpto.look([&](Lsn synced) {
      if (receiver.LogstreamResult.Flush < synced) receiver.LogstreamResult.Flush = synced;
    });
  }
  XLogWalRcvSendReply(receiver, Reply::if_anything_moved);
}

WaitEvent wait_for_message(WalReceiver& receiver, bool repeats_status) {
  const auto readable = [&] {
    return !receiver.standby.wrconn.to_standby.arrived.get().empty() || must_exit(receiver);
  };
  const sim::WhenAtRest still_asleep([&] { sim::report(WalReceiverAsleep{receiver.me}); });
  return WaitEventSetWait(
      {receiver.me.proc.procLatch, repeats_status ? &kStatusInterval : nullptr, readable, true});
}

// Returns the switch point if the timeline has ended. A walsender that is still catching up
// ignores replies, so a standby that had WAL before this connection must repeat its status.
Lsn stream(WalReceiver& receiver, bool repeats_status) {
  const Connection& wrconn = receiver.standby.wrconn;
  for (;;) {
    sim::at("wait");
    const WaitEvent event = wait_for_message(receiver, repeats_status);
    if (event == WaitEvent::WL_LATCH_SET) {
      sim::scope([&] { answer_latch(receiver); });
    } else if (event == WaitEvent::WL_TIMEOUT) {
      XLogWalRcvSendReply(receiver, Reply::always);
      sim::report(StatusRepeated{receiver.me});
    } else if (sim::atomic({.operation = "poll", .cell = &wrconn.state},
                           [&] { return must_exit(receiver); })) {
      return {};
    }
    sim::at("receive");
    const Lsn switchpoint = sim::scope([&] { return receive_batch(receiver); });
    if (switchpoint.valid()) return switchpoint;
  }
}

// False if the walsender never answered.
SIM_FUNCTION(bool, walrcv_startstreaming, WalReceiver& receiver, StartReplicationCmd cmd) {
  Connection& wrconn = receiver.standby.wrconn;
  sim::atomic({.operation = "connect", .cell = &wrconn.state}, [&] {
    wrconn.state.set(ConnectionState::requested);
    wrconn.request.set(cmd);
  });
  sim::note("connect", [&] { return "connects, with " + to_string(cmd); });
  const auto answered = [&] { return wrconn.is_streaming() || must_exit(receiver); };
  return sim::atomic({.operation = "recv", .cell = &wrconn.state, .ready = answered, .idle = true},
                     [&] { return !must_exit(receiver); });
}

SIM_FUNCTION(void, WalRcvDie, WalReceiver& receiver) {
  WalRcvData& WalRcv = receiver.WalRcv;
  Connection& wrconn = receiver.standby.wrconn;
  XLogWalRcvFlush(receiver, true);
  if (is_open(receiver.recvFile)) close(receiver.me, receiver.recvFile);
  if (receiver.standby.flusherProc != nullptr) {
    WalRcv.WalRcvFlushLock.acquire();
    WalRcv.writtenUpto.store({});
    WalRcv.syncedUpto.store({});
    WalRcv.WalRcvFlushLock.release();
  }
  spinlocked(WalRcv.walRcvState, [&] {
    WalRcv.walRcvState.set(WalRcvState::STOPPED);
    wrconn.close();
  });
  sim::note("exit", [] { return "exits, as the stream has ended"; });
}

void run_walreceiver(Backend& me, StartReplicationCmd cmd) {
  WalReceiver receiver(me, cmd.timeline);
  if (walrcv_startstreaming(receiver, cmd)) {
    sim::at("streaming");
    const Lsn replayed = GetXLogReplayRecPtr(me).lsn;
    receiver.LogstreamResult.Write = replayed;
    receiver.LogstreamResult.Flush = replayed;
    doubt_tail(receiver);
    XLogWalRcvSendReply(receiver, Reply::always);

    const bool repeats_status =
        replayed > me.server.start_lsn && !receiver.standby.wrconn.ignores_replies;
    sim::at("stream", repeats_status);
    const Lsn switchpoint = sim::scope([&] { return stream(receiver, repeats_status); });
    if (switchpoint.valid()) {
      XLogWalRcvFlush(receiver, false);
      writeTimeLineHistory(me, switchpoint);
    }
  }
  sim::at("die");
  WalRcvDie(receiver);
}

}  // namespace

SIM_FUNCTION(void, WalReceiverMain, Backend& me) {
  WalRcvData& WalRcv = me.server.standby->WalRcv;
  sim::Cell<WalRcvState>& state = WalRcv.walRcvState;
  const auto wanted = [&] { return state.get() == WalRcvState::STARTING; };
  for (;;) {
    sim::at("stopped");
    const StartReplicationCmd cmd =
        sim::atomic({.operation = "start", .cell = &state, .ready = wanted, .idle = true}, [&] {
          state.set(WalRcvState::STREAMING);
          return std::exchange(WalRcv.receiveStart.edit(), {});
        });
    sim::at("started", cmd.timeline);
    sim::scope([&] {
      sim::remember(cmd);
      run_walreceiver(me, cmd);
    });
    sim::at("exited");
    WakeupRecovery(me);
  }
}

}  // namespace walsim::model
