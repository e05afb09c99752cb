// replication/walsender.c: reading WAL, and sending it.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

// Sends one message, if there is WAL for it. Returns WalSndCaughtUp.
SIM_FUNCTION(bool, XLogSendPhysical, WalSender& sender) {
  Backend& me = sender.me;
  note_stopping(sender);

  Lsn SendRqstPtr;
  if (sender.sendTimeLineValidUpto != Lsn{}) {
    SendRqstPtr = sender.sendTimeLineValidUpto.get();
  } else if (sender.am_cascading_walsender == true) {
    // The limit comes first and the check for a new timeline second, so that the limit is safe to
    // use if there is none.
    auto [flushed, SendRqstTLI] = GetStandbyFlushRecPtr(me);
    SendRqstPtr = flushed;
    if (!RecoveryInProgress(me)) {
      SendRqstTLI = me.XLogCtl.InsertTimeLineID;
      sender.am_cascading_walsender = false;
    }
    if (sender.sendTimeLine != SendRqstTLI) {
      const TimeLine tli = sender.sendTimeLine.get();
      const TimedPosition next = readTimeLineHistory(me, SendRqstTLI).tliSwitchPoint(tli);
      if (!next.lsn.valid()) {
        ereport(me, {Cause::impossible, fmt::format("requested timeline {} is not in this "
                                                    "server's history",
                                                    tli.value)});
      }
      SendRqstPtr = next.lsn;
      sender.sendTimeLineValidUpto = next.lsn;
      sender.sendTimeLineNextTLI = next.tli;
      sim::note("timeline",
                [&] { return "finds that its timeline ended at " + to_string(SendRqstPtr); });
    }
  } else {
    SendRqstPtr = GetFlushRecPtr(me);
  }

  const bool sendTimeLineIsHistoric = sender.sendTimeLineValidUpto != Lsn{};
  if (sender.sentPtr >= SendRqstPtr) {
    if (sendTimeLineIsHistoric) {
      if (sender.client != nullptr) pq_putmessage(sender, {.switchpoint = SendRqstPtr});
      sim::note("send", [] { return "sends CopyDone, at the end of the timeline"; });
      sender.streamingDoneSending = true;
    }
    return true;
  }

  // A message may end inside a record, but then only at a page's edge.
  Lsn startptr = sender.sentPtr.get();
  Lsn endptr = startptr + me.config.MAX_SEND_SIZE;
  const bool WalSndCaughtUp = SendRqstPtr <= endptr && !sendTimeLineIsHistoric;
  endptr = SendRqstPtr <= endptr ? SendRqstPtr : endptr.page_start();

  sim::at("message", endptr, WalSndCaughtUp);
  Buffer& output_message = sender.output_message;
  output_message = WalImage(startptr);
  sim::report(WalWanted{me, startptr, endptr - startptr});

  // ws_tli is 0 until a file has been opened, so a stream's first message comes from a file. And
  // after one page that has left the ring, all later ones do.
  const TimeLine tli = sender.seg.ws_tli.get();
  startptr += WALReadFromBuffers(me, output_message, startptr, endptr - startptr, tli);
  if (startptr < endptr) WALRead(sender, output_message, startptr, endptr - startptr, tli);
  count_descriptors(me, &sender.seg.ws_file);

  CheckXLogRemoved(me, me.geometry.XLByteToSeg(startptr), sender.seg.ws_tli.get());

  sim::at("send", endptr, WalSndCaughtUp);
  pq_flush(sender, endptr);
  output_message = WalImage();
  sender.sentPtr = endptr;
  return WalSndCaughtUp;
}

// What is replayed, or received and flushed on the same timeline.
SIM_FUNCTION(TimedPosition, GetStandbyFlushRecPtr, Backend& me) {
  const TimedPosition received = GetWalRcvFlushRecPtr(me);
  const TimedPosition replayed = GetXLogReplayRecPtr(me);
  return received.tli == replayed.tli && received.lsn > replayed.lsn ? received : replayed;
}

// The segment that holds a switch point is taken from the new timeline's file, since the old one's
// may be gone.
SIM_FUNCTION(TimeLine, WalSndSegmentOpen, XLogReaderState& state, SegNo nextSegNo,
             TimeLine /*tli*/) {
  const auto& sender = static_cast<WalSender&>(state);
  TimeLine tli = sender.sendTimeLine.get();
  if (sender.sendTimeLineValidUpto != Lsn{}) {
    const SegNo endSegNo = state.me.geometry.XLByteToSeg(sender.sendTimeLineValidUpto.get());
    if (nextSegNo == endSegNo) tli = sender.sendTimeLineNextTLI.get();
    sim::note("timeline", [&] {
      return fmt::format("opens segment {} on timeline {}, as the switch point is in segment {}",
                         to_string(nextSegNo), to_string(tli), to_string(endSegNo));
    });
  }
  open_segment(state, nextSegNo, tli, "");
  return tli;
}

// Decodes and sends one record, waiting for it if need be. Returns WalSndCaughtUp, which matters
// only on a server that the scenario stops.
SIM_FUNCTION(bool, XLogSendLogical, WalSender& sender) {
  Backend& me = sender.me;
  const Lsn previous = sender.NextRecPtr.get();
  if (const std::optional<XLogRecord> record = XLogReadRecord(sender)) {
    // A switch changes nothing, so a client hears of it only by a keepalive.
    if (record->kind != RecordKind::SWITCH) {
      pq_flush(sender, sender.NextRecPtr.get());
    } else if (sender.client != nullptr) {
      pq_putmessage(sender, {WalImage(sender.NextRecPtr.get())});
    }
    if (sender.client == nullptr) {
      follow_scripted_client(me, previous, sender.NextRecPtr.get());
    } else if (record->kind == RecordKind::RUNNING_XACTS) {
      SnapBuildProcessRunningXacts(me, sender.DecodeRecPtr.get());
    }
  } else if (sender.errormsg != std::string()) {
    ereport(me,
            {Cause::unreadable_wal,
             "could not find record while sending logically-decoded data: " + sender.errormsg.get(),
             first_suspect(sender)});
  }

  if (!me.proc.signals) return false;
  sim::at("caught up");
  const bool WalSndCaughtUp = sender.NextRecPtr >= GetFlushRecPtr(me);
  if (WalSndCaughtUp && is_pending(me, &PendingSignals::got_STOPPING)) sender.got_SIGUSR2 = true;
  return WalSndCaughtUp;
}

SIM_FUNCTION(std::optional<Size>, logical_read_xlog_page, XLogReaderState& state, Lsn targetPagePtr,
             Size reqLen) {
  auto& sender = static_cast<WalSender&>(state);
  Backend& me = state.me;
  WalSndWaitForWal(sender, targetPagePtr + reqLen);
  if (sender.RecentFlushPtr < targetPagePtr + reqLen) return std::nullopt;

  TimeLine currTLI;
  if (RecoveryInProgress(me)) {
    const TimeLine insertTLI = GetWALInsertionTimeLineIfSet(me);
    currTLI = insertTLI != TimeLine{} ? insertTLI : GetXLogReplayRecPtr(me).tli;
  } else {
    currTLI = me.XLogCtl.InsertTimeLineID;
  }
  sim::at("timeline", currTLI);
  const TimeLineToRead to_read = XLogReadDetermineTimeline(me, targetPagePtr, currTLI);
  sender.sendTimeLine = to_read.currTLI;
  sender.sendTimeLineValidUpto = to_read.currTLIValidUntil;
  sender.sendTimeLineNextTLI = to_read.nextTLI;

  const Size count = std::min(XLOG_BLCKSZ, sender.RecentFlushPtr.get() - targetPagePtr);
  sim::report(WalWanted{me, targetPagePtr, count});
  targetPagePtr = read_page(state, {targetPagePtr, count, currTLI, currTLI});

  const SegNo segno = me.geometry.XLByteToSeg(targetPagePtr);
  CheckXLogRemoved(me, segno, state.seg.ws_tli.get());
  return count;
}

// Leaves RecentFlushPtr at or past `loc`, unless the server is stopping.
SIM_FUNCTION(void, WalSndWaitForWal, WalSender& sender, Lsn loc) {
  Backend& me = sender.me;
  if (sender.RecentFlushPtr >= loc) return;

  for (;;) {
    sim::at("top");
    sender.RecentFlushPtr = Lsn{};
    ResetLatch(me.proc.procLatch);
    CHECK_FOR_INTERRUPTS(me);
    if (sender.client != nullptr) ProcessRepliesIfAny(sender);
    if (is_pending(me, &PendingSignals::got_STOPPING)) flush_for_stop(me);

    sim::at("look");
    const Lsn flushed = !RecoveryInProgress(me) ? GetFlushRecPtr(me) : GetXLogReplayRecPtr(me).lsn;
    if (is_pending(me, &PendingSignals::got_STOPPING) || loc <= flushed) {
      sender.RecentFlushPtr = flushed;
      break;
    }
    WalSndWait(sender, loc);
  }

  // The reset above may have swallowed a wakeup that WalSndLoop() was to see.
  SetLatch(me.proc.procLatch);
}

}  // namespace walsim::model
