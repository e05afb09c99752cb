// Sending early: the primary's part. A promoted standby keeps to the flush position.
#include "model/patches/send_early.hpp"
#include "model/patches/walsender_wakeup.hpp"

namespace walsim::model {
namespace {

Lsn read_limit(Backend& me) {
  const Position position = me.server.promises.streams_to;
  const sim::Cell<Lsn>& result =
      position == Position::written ? me.XLogCtl.logWriteResult : me.XLogCtl.logInsertResult;
  const Lsn limit = position == Position::reserved ? GetXLogInsertEndRecPtr(me) : result.load();
  pg_read_barrier("XLogSendPhysical: after loading the early limit");
  sim::note("look", [&] { return "reads its limit, " + to_string(limit) + ", flushed or not"; });
  return limit;
}

// XLogSendPhysical() with read-files-only-if-written: a message ends where the files do, if the
// ring fails it. The ring is tried also for a stream's first message.
bool send_from_ring_or_written(WalSender& sender) {
  Backend& me = sender.me;
  if (me.server.standby != nullptr) return XLogSendPhysical.original(sender);
  note_stopping(sender);
  const Lsn SendRqstPtr = read_limit(me);
  if (sender.sentPtr >= SendRqstPtr) return true;

  Lsn startptr = sender.sentPtr.get();
  const Lsn max_end = startptr + me.config.MAX_SEND_SIZE;
  const bool all_fits = SendRqstPtr <= max_end;
  const Lsn wanted = all_fits ? SendRqstPtr : max_end.page_start();

  Buffer& message = sender.output_message;
  message = WalImage(startptr);
  sim::report(WalWanted{me, startptr, wanted - startptr});
  startptr +=
      WALReadFromBuffers(me, message, startptr, wanted - startptr, sender.sendTimeLine.get());
  Lsn endptr = wanted;
  if (startptr < endptr) {
    endptr = me.XLogCtl.logWriteResult.look([&](Lsn written) { return std::min(wanted, written); });
  }
  if (startptr < endptr) {
    WALRead(sender, message, startptr, endptr - startptr, sender.seg.ws_tli.get());
  }
  count_descriptors(me, &sender.seg.ws_file);

  const bool WalSndCaughtUp = all_fits && endptr == wanted;
  CheckXLogRemoved(me, me.geometry.XLByteToSeg(startptr), sender.seg.ws_tli.get());
  pq_flush(sender, endptr);
  message = WalImage();
  sender.sentPtr = endptr;
  return WalSndCaughtUp;
}

// The flush position as a standby's walsender has last told it.
struct Announcement {
  sim::Private<Lsn> flush{"announcedFlush"};
};

// Null unless this walsender owes its standby word of each flush.
Announcement* owed_announcement(const Backend& me) {
  const bool owes = me.server.shmem<SendEarly>().has(Safeguard::announce_flush);
  return owes ? sim::find_global<Announcement>() : nullptr;
}

// A keepalive with the flush position, if that has moved and no WAL has carried it.
SIM_FUNCTION(void, WalSndAnnounceFlush, WalSender& sender, Announcement& announced) {
  const Lsn flushed = GetFlushRecPtr(sender.me);
  if (announced.flush >= flushed) return;
  announced.flush = flushed;
  pq_putmessage(sender, {});
  sim::note("send",
            [&] { return "tells the standby that WAL is flushed to " + to_string(flushed); });
}

// Each message carries the flush position.
void tell_flush_position(sim::System& system) {
  system.replace(StartReplication, [](Backend& me, StartReplicationCmd cmd, Connection* client) {
    if (client == nullptr || me.server.standby != nullptr) {
      return StartReplication.original(me, cmd, client);
    }
    Announcement announced;
    const sim::Global global(announced);
    return StartReplication.original(me, cmd, client);
  });
  system.replace(pq_flush, [](WalSender& sender, Lsn end) {
    if (auto* announced = sim::find_global<Announcement>()) {
      announced->flush = GetFlushRecPtr(sender.me);
    }
    pq_flush.original(sender, end);
  });
  system.replace(pq_putmessage, [](WalSender& sender, WalMessage message) {
    if (const auto* announced = sim::find_global<Announcement>()) {
      message.primary_flush = announced->flush.peek();
    }
    pq_putmessage.original(sender, std::move(message));
  });
  system.replace(WalSndWait, [](WalSender& sender, Lsn wanted) {
    if (Announcement* announced = owed_announcement(sender.me)) {
      WalSndAnnounceFlush(sender, *announced);
    }
    WalSndWait.original(sender, wanted);
  });
  system.replace_in(WalSndWait, WaitEventSetWait, [](const WaitEventSet& set) {
    const auto& sender = sim::global<WalSender>();
    const Announcement* announced = owed_announcement(sender.me);
    if (announced == nullptr) return WaitEventSetWait.original(set);
    const sim::WhenAtRest still_asleep([&] {
      fact::WalSenderAsleep asleep = sender.asleep(sender.sentPtr.peek() + 1, *set.timeout);
      asleep.flush_wanted = announced->flush.peek() + 1;
      sim::report(asleep);
    });
    return WaitEventSetWait.original(set);
  });
}

// A standby that holds back replay streams its unconfirmed WAL again after it reconnects, though
// it has flushed that WAL, and though the primary may have flushed it too.
void keep_unconfirmed_wal(sim::System& system) {
  system.replace(ProcessStandbyReplyMessage, [](WalSender& sender, StandbyReply reply) {
    const sim::Global global(reply);
    ProcessStandbyReplyMessage.original(sender, reply);
  });
  system.replace_in(
      ProcessStandbyReplyMessage, PhysicalConfirmReceivedLocation, [](Backend& me, Lsn flush) {
        const Lsn needed = me.server.shmem<SendEarly>().has(Safeguard::slot_follows_confirmed)
                               ? sim::global<StandbyReply>().confirmed
                               : std::min(flush, GetFlushRecPtr(me));
        if (needed.valid()) PhysicalConfirmReceivedLocation.original(me, needed);
      });
}

// Without ack-after-local-flush, the standby's word is enough.
void leave_flush_to_wal_writer(Backend& me, Lsn record) {
  if (me.server.sync_rep == nullptr) return XLogFlush.original(me, record);
  sim::scope([&] { WaitXLogInsertionsToFinish(me, record); });
  WalSndWakeup(me, true, false);
  XLogSetAsyncXactLSN(me, record);
}

}  // namespace

void send_early_on_primary(Server& primary, const SendEarly& design) {
  sim::System& system = primary.system;
  const Position unwritten =
      design.has(Safeguard::wait_for_insertions) ? Position::inserted : Position::reserved;
  primary.promises.streams_to = design.before_write ? unwritten : Position::written;

  system.replace_in(XLogSendPhysical, GetFlushRecPtr, [](Backend& me) {
    return me.server.standby == nullptr ? read_limit(me) : GetFlushRecPtr.original(me);
  });
  system.replace(WalSndHasNews, [](WalSender& sender, Lsn wanted) {
    Backend& me = sender.me;
    if (sender.kind == ReplicationKind::logical || me.server.standby != nullptr) {
      return WalSndHasNews.original(sender, wanted);
    }
    const bool has_wal = wanted <= read_limit(me);
    const Announcement* announced = owed_announcement(me);
    return (announced != nullptr && announced->flush < GetFlushRecPtr(me)) || has_wal;
  });
  if (!design.before_write) return;

  // The WAL is on its way while the committer waits for the disk.
  system.replace_in(XLogFlush, LWLockAcquireOrWait, [](sim::Lock& WALWriteLock) {
    WalSndWakeup(sim::global<Backend>(), true, false);
    return LWLockAcquireOrWait.original(WALWriteLock);
  });
  if (design.has(Safeguard::read_files_only_if_written)) {
    system.replace(XLogSendPhysical, send_from_ring_or_written);
  }
  if (!design.has(Safeguard::ack_after_local_flush)) {
    system.replace_in(RecordTransactionCommit, XLogFlush, leave_flush_to_wal_writer);
  }
  if (!design.guarded) return;
  tell_flush_position(system);
  keep_unconfirmed_wal(system);
}

}  // namespace walsim::model
