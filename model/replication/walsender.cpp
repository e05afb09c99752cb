#include "model/replication/walsender.hpp"

#include <fmt/core.h>

#include "model/replication/send_early.hpp"
#include "model/replication/sendable.hpp"
#include "model/replication/standby_slot.hpp"
#include "model/replication/syncrep.hpp"
#include "model/replication/wakeup.hpp"
#include "model/server/elog.hpp"
#include "model/server/events.hpp"
#include "model/server/fd.hpp"
#include "model/standby/standby.hpp"
#include "model/xlog/segment_files.hpp"
#include "model/xlog/write.hpp"

namespace walsim::model {
namespace {

[[noreturn]] void report_broken_pipe(const Backend& me) {
  ereport(me, {Cause::environment, "could not send data to client: Broken pipe"});
}

bool tells_flush_position(const WalSender& sender) {
  return sender.client != nullptr && sender.me.config.send_limit == SendLimit::inserted_guarded;
}

void send_to_standby(WalSender& sender) {
  Connection& client = *sender.client;
  const auto unblocked = [&] { return client.is_writable() || !client.is_streaming(); };
  const auto send = [&] {
    if (!client.is_streaming()) return false;
    client.to_standby.put({sender.output_message.peek(), sender.announcedFlush.peek()});
    return true;
  };
  if (!sim::atomic({.operation = "send", .cell = &client.to_standby.arrived, .ready = unblocked},
                   send)) {
    report_broken_pipe(sender.me);
  }
}

// A keepalive with the flush position, if that has moved and no WAL has carried it.
SIM_FUNCTION(void, WalSndAnnounceFlush, WalSender& sender) {
  const Lsn flushed = GetFlushRecPtr(sender.me);
  if (sender.announcedFlush >= flushed) return;
  sender.announcedFlush = flushed;
  send_to_standby(sender);
  sim::note("send",
            [&] { return "tells the standby that WAL is flushed to " + to_string(flushed); });
}

SIM_FUNCTION(void, ProcessStandbyReplyMessage, WalSender& sender, StandbyReply reply) {
  const SyncRep* sync_rep = sender.me.server.sync_rep;
  if (sync_rep != nullptr && sender.streaming == true) {
    SyncRepReleaseWaiters(sender.me, sync_rep->SyncRepGetSyncRecPtr(reply));
  }
  if (sender.me.MyReplicationSlot != nullptr) advance_standby_slot(sender.me, reply);
}

SIM_FUNCTION(void, ProcessRepliesIfAny, WalSender& sender) {
  Connection& client = *sender.client;
  for (;;) {
    sim::at("next reply");
    const auto [open, reply] =
        sim::atomic({.operation = "recv", .cell = &client.to_primary.arrived},
                    [&] { return std::pair(client.is_streaming(), client.to_primary.take()); });
    if (!open) ereport(sender.me, {Cause::environment, "unexpected EOF on standby connection"});
    if (!reply) return sim::report(WalSenderAttends{sender.me, sender.sentPtr.peek()});
    sim::note("reply", [&reply = reply] { return "gets the reply: " + to_string(*reply); });
    ProcessStandbyReplyMessage(sender, *reply);
  }
}

// The loop of WalSndLoop(). It ends only where a physical stream's timeline does.
void serve(WalSender& sender) {
  for (;;) {
    sim::at("top");
    ResetLatch(sender.me.proc.procLatch);
    if (sender.client != nullptr) ProcessRepliesIfAny(sender);
    if (sender.kind == ReplicationKind::logical) {
      XLogSendLogical(sender);
      continue;
    }
    const bool WalSndCaughtUp = XLogSendPhysical(sender);
    if (sender.streamingDoneSending == true) return;
    if (!WalSndCaughtUp) continue;
    if (sender.client != nullptr) sender.streaming = true;
    if (announces_flush(sender)) WalSndAnnounceFlush(sender);
    WalSndWait(sender, sender.sentPtr.get() + 1);
  }
}

// Finds out whether the timeline asked for is historic, and returns the server's flush position.
Lsn choose_timeline(WalSender& sender, TimeLine timeline) {
  Backend& me = sender.me;
  sender.am_cascading_walsender = RecoveryInProgress(me);
  const TimedPosition flushed =
      sender.am_cascading_walsender == true
          ? GetStandbyFlushRecPtr(me)
          : TimedPosition{GetFlushRecPtr(me), me.XLogCtl.InsertTimeLineID};
  sender.sendTimeLine = timeline;
  if (timeline != flushed.tli) {
    sender.sendTimeLineValidUpto = readTimeLineHistory(me, flushed.tli).tliSwitchPoint(timeline);
  }
  return flushed.lsn;
}

// Physical streaming. Returns the switch point once a historic timeline has been sent.
SIM_FUNCTION(Lsn, StartReplication, Backend& me, StartReplicationCmd cmd, Connection* client) {
  WalSender sender(me, ReplicationKind::physical, cmd.startpoint);
  sender.client = client;
  sim::scope([&] {
    const Lsn FlushPtr = choose_timeline(sender, cmd.timeline);
    if (FlushPtr >= cmd.startpoint) return;
    ereport(me, {Cause::unflushed_wal,
                 fmt::format("requested starting point {} is ahead of the WAL flush position of "
                             "this server {}",
                             me.config.lsn_text(cmd.startpoint), me.config.lsn_text(FlushPtr)),
                 cmd.startpoint});
  });
  const std::optional<Error> error = PG_TRY([&] { sim::scope([&] { serve(sender); }); });
  if (is_open(sender.seg.ws_file)) segment_close(sender);
  if (error) throw Error(*error);
  return sender.sendTimeLineValidUpto.get();
}

}  // namespace

WalSender::WalSender(Backend& backend, ReplicationKind its_kind, Lsn start)
    : XLogReaderState(backend, {&logical_read_xlog_page, &WalSndSegmentOpen}), kind(its_kind) {
  if (kind == ReplicationKind::physical) {
    sentPtr = start;
  } else {
    XLogBeginRead(*this, start);
  }
}

bool socket_readable(const WalSender& sender) {
  const Connection* client = sender.client;
  return client != nullptr &&
         (!client->is_streaming() || !client->to_primary.arrived.get().empty());
}

bool announces_flush(const WalSender& sender) {
  return tells_flush_position(sender) && has_safeguard(sender.me.config, Safeguard::announce_flush);
}

// The segment that holds a switch point is taken from the new timeline's file, since the old one's
// may be gone.
SIM_FUNCTION(TimeLine, WalSndSegmentOpen, XLogReaderState& state, SegNo nextSegNo,
             TimeLine /*tli*/) {
  const auto& sender = static_cast<WalSender&>(state);
  TimeLine tli = sender.sendTimeLine.get();
  if (const Lsn switchpoint = sender.sendTimeLineValidUpto.get(); switchpoint.valid()) {
    const bool by_next = state.me.server.standby->config.open_by_next_segno;
    const SegNo segno = by_next ? nextSegNo : state.seg.ws_segno.get();
    const SegNo endSegNo = state.me.geometry.XLByteToSeg(switchpoint);
    if (segno == endSegNo) tli = kSecondTimeLine;
    sim::note("timeline", [&] {
      return fmt::format(
          "compares segment {} with the switch point's, {}, and so opens segment {} "
          "on timeline {}",
          to_string(segno), to_string(endSegNo), to_string(nextSegNo), to_string(tli));
    });
  }
  open_segment(state, nextSegNo, tli, "");
  return tli;
}

void check_removed(WalSender& sender, RemovalCheck when, Lsn lsn) {
  Backend& me = sender.me;
  if (me.config.removal_check != when) return;
  CheckXLogRemoved(me, me.geometry.XLByteToSeg(lsn), sender.seg.ws_tli.get());
}

SIM_FUNCTION(void, pq_flush, WalSender& sender, Lsn end) {
  Backend& me = sender.me;
  const Faults& faults = me.config.faults;
  if (tells_flush_position(sender)) sender.announcedFlush = GetFlushRecPtr(me);
  if (sender.client != nullptr) {
    send_to_standby(sender);
  } else {
    sim::wait({.operation = "send"});
    if (faults.consumer_disconnects && sim::choose("has the client gone", 2) == 1) {
      report_broken_pipe(me);
    }
  }

  sim::note("send", [&] { return "sends the WAL up to " + to_string(end); });
  const bool physical = sender.kind == ReplicationKind::physical;
  sim::report(WalSent{me, end, physical ? &sender.output_message.peek() : nullptr});

  if (faults.consumer_stalls && sim::choose("does the client stall", 2) == 1) {
    sim::report(ClientStalled{me});
    sim::sleep({"a stalled client", std::chrono::seconds(1)});
    sim::report(WalSenderAttends{me, end});
  }
}

SIM_FUNCTION(void, WalSndLoop, Backend& me, ReplicationKind kind, Lsn start) {
  if (starts_late(me.server, me.proc)) sim::report(WalSenderAttends{me, start});
  if (kind == ReplicationKind::logical || me.server.standby == nullptr) {
    WalSender sender(me, kind, start);
    return serve(sender);
  }
  const Lsn switchpoint = StartReplication(me, {start, kFirstTimeLine}, nullptr);
  const Lsn segment = switchpoint - me.geometry.XLogSegmentOffset(switchpoint);
  StartReplication(me, {segment, kSecondTimeLine}, nullptr);
}

SIM_FUNCTION(void, StandbyWalSenderMain, Backend& me, Connection& client) {
  for (;;) {
    sim::at("accept");
    const StartReplicationCmd cmd = client.accept();
    sim::report(WalSenderAttends{me, cmd.startpoint});
    const std::optional<Error> error = PG_TRY([&] { StartReplication(me, cmd, &client); });
    const bool wal_is_gone = error && error->cause == Cause::unreadable_wal;
    sim::at("hang up", wal_is_gone);
    sim::atomic({.operation = "close", .cell = &client.state}, [&] {
      if (client.is_streaming()) client.close();
      if (wal_is_gone) client.lost_for_good.set(true);
    });
  }
}

}  // namespace walsim::model
