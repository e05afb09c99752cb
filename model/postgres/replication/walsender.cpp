// replication/walsender.c: a stream's start, its loop, and the standby's replies.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

WalSender::WalSender(Backend& backend, ReplicationKind its_kind, Lsn start, Connection* its_client)
    : XLogReaderState(backend, {&logical_read_xlog_page, &WalSndSegmentOpen}),
      kind(its_kind),
      client(its_client) {
  if (kind == ReplicationKind::physical) {
    sentPtr = start;
  } else {
    XLogBeginRead(*this, start);
  }
}

void InitWalSenderSlot(Server& server, PGPROC& proc, ReplicationKind kind) {
  std::vector<WalSnd>& walsnds = server.WalSndCtl.walsnds;
  if (server.config.max_wal_senders == walsnds.size()) {
    throw sim::InputError(fmt::format(
        "number of requested standby connections exceeds \"max_wal_senders\" (currently {})",
        walsnds.size()));
  }
  const bool physical = kind == ReplicationKind::physical;
  proc.type = physical ? BackendType::physical_sender : BackendType::logical_sender;
  walsnds.push_back({&proc, kind});
}

// hot_standby is always on.
SIM_INLINE_FUNCTION(bool, AllowCascadeReplication, const Backend& me) {
  return me.config.max_wal_senders != Size{0};
}

// Physical streaming. Returns the switch point once a historic timeline has been sent.
SIM_FUNCTION(Lsn, StartReplication, Backend& me, StartReplicationCmd cmd, Connection* client) {
  WalSender sender(me, ReplicationKind::physical, cmd.startpoint, client);

  sender.am_cascading_walsender = RecoveryInProgress(me);
  const TimedPosition flushed =
      sender.am_cascading_walsender == true
          ? GetStandbyFlushRecPtr(me)
          : TimedPosition{GetFlushRecPtr(me), me.XLogCtl.InsertTimeLineID};

  sender.sendTimeLine = cmd.timeline;
  if (cmd.timeline != flushed.tli) {
    sender.sendTimeLineValidUpto =
        readTimeLineHistory(me, flushed.tli).tliSwitchPoint(cmd.timeline);
  }
  if (flushed.lsn < cmd.startpoint) {
    ereport(me, {Cause::unflushed_wal,
                 fmt::format("requested starting point {} is ahead of the WAL flush position of "
                             "this server {}",
                             me.config.lsn_text(cmd.startpoint), me.config.lsn_text(flushed.lsn)),
                 cmd.startpoint});
  }

  sim::at("stream");
  const std::optional<Error> error = PG_TRY([&] { WalSndLoop(sender); });
  if (is_open(sender.seg.ws_file)) segment_close(sender);
  if (error) throw Error(*error);
  return sender.sendTimeLineValidUpto.get();
}

// It ends only where a physical stream's timeline does.
SIM_FUNCTION(void, WalSndLoop, WalSender& sender) {
  for (;;) {
    sim::at("top");
    ResetLatch(sender.me.proc.procLatch);
    if (sender.client != nullptr) ProcessRepliesIfAny(sender);

    // It does its own waiting.
    if (sender.kind == ReplicationKind::logical) {
      XLogSendLogical(sender);
      continue;
    }

    const bool WalSndCaughtUp = XLogSendPhysical(sender);
    if (sender.streamingDoneSending == true) return;
    if (!WalSndCaughtUp) continue;
    if (sender.client != nullptr) sender.streaming = true;
    WalSndWait(sender, sender.sentPtr.get() + 1);
  }
}

SIM_FUNCTION(void, ProcessRepliesIfAny, WalSender& sender) {
  Connection& client = *sender.client;
  const sim::Step recv{
      .operation = "recv", .cell = &client.to_primary.arrived, .work = sim::Work::system_call};
  for (;;) {
    sim::at("next reply");
    const auto [open, reply] = sim::atomic(
        recv, [&] { return std::pair(client.is_streaming(), client.to_primary.take()); });
    if (!open) ereport(sender.me, {Cause::environment, "unexpected EOF on standby connection"});
    if (!reply) return sim::report(WalSenderAttends{sender.me, sender.sentPtr.peek()});
    sim::note("reply", [&reply = reply] { return "gets the reply: " + to_string(*reply); });
    ProcessStandbyReplyMessage(sender, *reply);
  }
}

SIM_FUNCTION(void, ProcessStandbyReplyMessage, WalSender& sender, StandbyReply reply) {
  Backend& me = sender.me;
  if (me.server.sync_rep != nullptr && sender.streaming == true) {
    SyncRepReleaseWaiters(me, SyncRepGetSyncRecPtr(me, reply));
  }

  // Only a checkpointer would notice where the slot is.
  if (me.MyReplicationSlot != nullptr && me.server.checkpointerProc != nullptr &&
      reply.flush.valid()) {
    PhysicalConfirmReceivedLocation(me, reply.flush);
  }
}

// Moves MyReplicationSlot in memory, which may also be backwards. The next checkpoint saves it.
SIM_FUNCTION(void, PhysicalConfirmReceivedLocation, Backend& me, Lsn lsn) {
  ReplicationSlot& slot = *me.MyReplicationSlot;
  set_restart_lsn(slot, lsn);
  sim::report(fact::SlotAdvanced{me});
  ReplicationSlotMarkDirty(slot);
  ReplicationSlotsComputeRequiredLSN(me);
}

// libpq/pqcomm.c

// Hands the client the WAL up to `end`: output_message, or what was decoded.
SIM_FUNCTION(void, pq_flush, WalSender& sender, Lsn end) {
  Backend& me = sender.me;
  if (sender.client != nullptr) {
    pq_putmessage(sender, {sender.output_message.peek()});
  } else {
    sim::wait({.operation = "send", .work = sim::Work::send});
    if (me.config.faults.consumer_disconnects && sim::choose("has the client gone", 2) == 1) {
      ereport(me, {Cause::environment, "could not send data to client: Broken pipe"});
    }
  }
  sim::note("send", [&] { return "sends the WAL up to " + to_string(end); });
  const bool physical = sender.kind == ReplicationKind::physical;
  sim::report(WalSent{me, end, physical ? &sender.output_message.peek() : nullptr});

  if (me.config.faults.consumer_stalls && sim::choose("does the client stall", 2) == 1) {
    sim::report(ClientStalled{me});
    sim::sleep({"a stalled client", std::chrono::seconds(1)});
    sim::report(WalSenderAttends{me, end});
  }
}

SIM_INLINE_FUNCTION(void, pq_putmessage, WalSender& sender, WalMessage message) {
  Connection& client = *sender.client;
  const auto unblocked = [&] { return client.is_writable() || !client.is_streaming(); };
  const sim::Step send{.operation = "send",
                       .cell = &client.to_standby.arrived,
                       .ready = unblocked,
                       .work = sim::Work::send};
  const bool sent = sim::atomic(send, [&] {
    if (client.is_streaming()) client.to_standby.put(message);
    return client.is_streaming();
  });
  if (!sent) ereport(sender.me, {Cause::environment, "could not send data to client: Broken pipe"});
}

}  // namespace walsim::model
