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

// Physical streaming. Once a historic timeline has been sent, returns where the next one begins.
SIM_FUNCTION(TimedPosition, StartReplication, Backend& me, StartReplicationCmd cmd,
             Connection* client) {
  WalSender sender(me, ReplicationKind::physical, cmd.startpoint, client);
  if (me.server.max_slot_wal_keep_size) sim::scope([&] { where_to_start_reading(me); });

  sender.am_cascading_walsender = RecoveryInProgress(me);
  const TimedPosition flushed =
      sender.am_cascading_walsender == true
          ? GetStandbyFlushRecPtr(me)
          : TimedPosition{GetFlushRecPtr(me), me.XLogCtl.InsertTimeLineID};

  sender.sendTimeLine = cmd.timeline;
  if (cmd.timeline != flushed.tli) {
    const TimedPosition next = readTimeLineHistory(me, flushed.tli).tliSwitchPoint(cmd.timeline);
    if (next.lsn < cmd.startpoint) {
      ereport(me, {Cause::environment,
                   fmt::format("requested starting point {} on timeline {} is not in this server's "
                               "history",
                               me.config.lsn_text(cmd.startpoint), cmd.timeline.value)});
    }
    sender.sendTimeLineValidUpto = next.lsn;
    sender.sendTimeLineNextTLI = next.tli;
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
  return {sender.sendTimeLineValidUpto.get(), sender.sendTimeLineNextTLI.get()};
}

// Decodes from where MyReplicationSlot is, or else from the start of the log.
SIM_FUNCTION(void, StartLogicalReplication, Backend& me, Connection* client) {
  const Lsn start = where_to_start_reading(me);
  if (me.server.starts_late(me.proc)) sim::report(WalSenderAttends{me, start});
  WalSender sender(me, ReplicationKind::logical, start, client);
  const std::optional<Error> error = PG_TRY([&] { WalSndLoop(sender); });
  if (is_open(sender.seg.ws_file)) segment_close(sender);
  if (error) throw Error(*error);
}

// It ends where a physical stream's timeline does, and with the server.
SIM_FUNCTION(void, WalSndLoop, WalSender& sender) {
  Backend& me = sender.me;
  const bool logical = sender.kind == ReplicationKind::logical;
  for (;;) {
    sim::at("top");
    ResetLatch(me.proc.procLatch);
    CHECK_FOR_INTERRUPTS(me);
    if (sender.client != nullptr) ProcessRepliesIfAny(sender);

    const bool WalSndCaughtUp = logical ? XLogSendLogical(sender) : XLogSendPhysical(sender);
    if (sender.streamingDoneSending == true) return;
    if (!WalSndCaughtUp) continue;
    if (sender.client != nullptr && !logical) sender.streaming = true;
    if (sender.got_SIGUSR2 == true || is_pending(me, &PendingSignals::got_SIGUSR2)) {
      if (WalSndDone(sender)) return;
    }

    // A logical walsender does its own waiting.
    sim::at("wait");
    if (!logical) WalSndWait(sender, sender.sentPtr.get() + 1);
  }
}

SIM_FUNCTION(void, ProcessRepliesIfAny, WalSender& sender) {
  Connection& client = *sender.client;
  const sim::Step recv{
      .operation = "recv", .cell = &client.to_primary.arrived, .work = sim::Work::system_call};
  for (;;) {
    sim::at("next reply");
    const auto [open, reply, is_last] = sim::atomic(recv, [&] {
      // A timer may run out at any step, but periodic replies cannot hold up a stop for ever.
      const bool ends = sender.me.proc.signals && client.to_primary.arrived.get().size() == 1;
      return std::tuple(client.is_streaming(), client.to_primary.take(), ends);
    });
    if (!open) ereport(sender.me, {Cause::environment, "unexpected EOF on standby connection"});
    if (!reply) break;
    sim::note("reply", [&reply = reply] { return "gets the reply: " + to_string(*reply); });
    ProcessStandbyReplyMessage(sender, *reply);
    if (is_last) break;
  }
  sim::report(WalSenderAttends{sender.me, sender.position()});
}

SIM_FUNCTION(void, ProcessStandbyReplyMessage, WalSender& sender, StandbyReply reply) {
  Backend& me = sender.me;
  if (me.proc.signals) sender.replicatedPtr = reply.flush;
  if (sender.kind == ReplicationKind::logical) {
    return LogicalConfirmReceivedLocation(me, reply.flush);
  }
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
  sim::report(fact::SlotAdvanced{me, &slot});
  ReplicationSlotMarkDirty(slot);
  ReplicationSlotsComputeRequiredLSN(me);
}

// libpq/pqcomm.c

// Hands the client the WAL up to `end`: output_message, or what was decoded.
SIM_FUNCTION(void, pq_flush, WalSender& sender, Lsn end) {
  Backend& me = sender.me;
  const bool physical = sender.kind == ReplicationKind::physical;
  if (sender.client != nullptr) {
    pq_putmessage(sender, {physical ? sender.output_message.peek() : WalImage(end)});
  } else {
    sim::wait({.operation = "send", .work = sim::Work::send});
    if (me.config.faults.consumer_disconnects && sim::choose("has the client gone", 2) == 1) {
      sim::note("drop", [] { return "finds its client gone"; });
      ereport(me, {Cause::environment, "could not send data to client: Broken pipe"});
    }
  }
  sim::note("send", [&] { return "sends the WAL up to " + to_string(end); });
  sim::report(WalSent{me, end, physical ? &sender.output_message.peek() : nullptr,
                      sender.sendTimeLine.peek()});

  if (me.config.faults.consumer_stalls && sim::choose("does the client stall", 2) == 1) {
    sim::note("fault", [] { return "has a client that stops reading"; });
    sim::report(fact::ClientStalled{me});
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
