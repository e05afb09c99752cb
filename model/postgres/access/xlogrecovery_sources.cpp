// access/transam/xlogrecovery.c: where recovery gets its next page from.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

// Waits for the page, from whichever source. If it fails with no errormsg, there is no more WAL.
SIM_FUNCTION(std::optional<Size>, XLogPageRead, XLogReaderState& state, Lsn targetPagePtr,
             Size reqLen) {
  auto& startup = static_cast<Startup&>(state);
  Backend& me = state.me;
  const SegNo targetSegNo = me.geometry.XLByteToSeg(targetPagePtr);
  if (is_open(state.seg.ws_file) && startup.readSegNo != targetSegNo) segment_close(state);
  startup.readSegNo = targetSegNo;

  for (;;) {
    if (!is_open(state.seg.ws_file) || startup.flushedUpto < targetPagePtr + reqLen) {
      sim::at("wait");
      if (!WaitForWALToBecomeAvailable(startup, targetPagePtr + reqLen)) return std::nullopt;
    }

    // Only crash recovery meets short reads.
    if (!startup.StandbyMode) {
      state.seg.ws_segno = targetSegNo;
      WALRead(state, state.readBuf, targetPagePtr, XLOG_BLCKSZ, state.seg.ws_tli.get());
      return XLOG_BLCKSZ;
    }
    const Size readLen = std::min(XLOG_BLCKSZ, startup.flushedUpto.peek() - targetPagePtr);
    const WalFile readFile = state.seg.ws_file.peek().value();
    me.server.pg_wal.pread(readFile, [&](const WalDirectory::Contents& file) {
      state.readBuf.modify([&](WalImage& image) {
        image.put(targetPagePtr, readLen, file.block(me.geometry.block_in_segment(targetPagePtr)));
      });
    });
    sim::report(fact::StandbyPageRead{me, readFile, targetPagePtr});

    // ReadRecord() would go back to the start of the record, in a segment that the primary may have
    // removed.
    SIM_STEP("retry a segment's bad first page") {
      if (retries_page(me, targetPagePtr) && !XLogReaderValidatePageHeader(state, targetPagePtr)) {
        reject_source(startup);
        state.readBuf = WalImage(targetPagePtr);
        continue;
      }
    }
    return readLen;
  }
}

// The part of XLogPageRead()'s test that picks the pages to try again by themselves.
SIM_INLINE_FUNCTION(bool, retries_page, const Backend& me, Lsn targetPagePtr) {
  return me.geometry.XLogSegmentOffset(targetPagePtr) == 0;
}

// NOLINTBEGIN(readability-function-*): one function, as in PostgreSQL

// Leaves readFile open, and flushedUpto at or past `RecPtr`.
SIM_FUNCTION(bool, WaitForWALToBecomeAvailable, Startup& startup, Lsn RecPtr) {
  using enum XLogSource;
  Backend& me = startup.me;

  for (bool streaming_reply_sent = false;;) {
    if (startup.lastSourceFailed == true) {
      sim::at("next source");
      streaming_reply_sent = false;
      startup.lastSourceFailed = false;
      if (startup.currentSource == XLOG_FROM_PG_WAL) {
        if (!startup.StandbyMode || CheckForStandbyTrigger(startup, RecPtr)) return false;
        const TimeLine tli =
            startup.expectedTLEs.peek().tliOfPointInHistory(startup.NextRecPtr.peek());
        startup.currentSource = XLOG_FROM_STREAM;
        startup.seg.ws_tli = tli;
        SetInstallXLogFileSegmentActive(me, true);
        // PostgreSQL passes RecPtr. That is in the same segment, as no real one has a single page.
        RequestXLogStreaming(me, {RecPtr - 1, tli});
      } else {
        // One that has come to the end of its timeline stays, for the next request.
        if (WalRcvStreaming(me)) ShutdownWalRcv(me);
        sim::at("stream failed");
        SetInstallXLogFileSegmentActive(me, false);
        if (!rescanLatestTimeLine(startup)) wait_for_retry(startup);
        startup.currentSource = XLOG_FROM_PG_WAL;
      }
    }

    if (startup.currentSource == XLOG_FROM_PG_WAL) {
      if (is_open(startup.seg.ws_file)) segment_close(startup);
      const bool randAccess = startup.DecodeRecPtr == Lsn{};
      if (randAccess && me.server.standby != nullptr) startup.seg.ws_tli = TimeLine{};
      if (XLogFileReadAnyTLI(startup, RecPtr)) return true;
      startup.fail_source();
      continue;
    }

    sim::at("stream", streaming_reply_sent);
    if (!WalRcvStreaming(me)) {
      startup.fail_source();
      continue;
    }
    const Lsn needed = wal_needed_for(startup, RecPtr);
    if (startup.flushedUpto < needed) {
      const TimedPosition flushed = GetWalRcvFlushRecPtr(me);
      const bool havedata = needed <= flushed.lsn && startup.seg.ws_tli == flushed.tli;
      startup.flushedUpto = havedata ? flushed.lsn : Lsn{};
    }
    if (startup.flushedUpto >= RecPtr) {
      if (is_open(startup.seg.ws_file)) return true;
      if (XLogFileRead(startup, startup.seg.ws_tli.get())) return true;
      startup.fail_source();
      continue;
    }
    if (CheckForStandbyTrigger(startup, RecPtr)) {
      startup.fail_source();
      continue;
    }

    if (me.server.standby->reports_replay() && !std::exchange(streaming_reply_sent, true)) {
      WalRcvRequestApplyReply(me);
    }
    const sim::WhenAtRest still_asleep([&] {
      const bool stopped = !is_streaming(me.server.standby->WalRcv.walRcvState.get());
      sim::report(fact::StartupAwaitsStream{me, {needed, startup.seg.ws_tli.peek()}, stopped});
    });
    wait_for_wakeup(startup, nullptr);
  }
}

// NOLINTEND(readability-function-*)

// How far WAL must have been received for `RecPtr` to be read: beyond it, and not just up to there.
SIM_INLINE_FUNCTION(Lsn, wal_needed_for, const Startup& startup, Lsn RecPtr) {
  return startup.me.server.standby->has_bare_records ? RecPtr : RecPtr + 1;
}

// Waits for what is left of the interval since the last failure. Without a clock, the timer may run
// out at once anyway.
SIM_INLINE_FUNCTION(void, wait_for_retry, Startup& startup) {
  const auto now = [] { return sim::now().value_or(sim::Duration{}); };
  if (const std::optional<std::int64_t> last = startup.last_fail_time.get()) {
    const sim::Timer interval{"wal_retrieve_retry_interval",
                              std::chrono::seconds(5) - (now() - sim::Duration(*last))};
    const sim::WhenAtRest still_asleep([&] { sim::report(fact::StartupAwaitsRetry{startup.me}); });
    if (interval.duration.count() > 0) wait_for_wakeup(startup, &interval);
  }
  startup.last_fail_time = now().count();
}

SIM_INLINE_FUNCTION(void, wait_for_wakeup, Startup& startup, const sim::Timer* timeout) {
  Latch& recoveryWakeupLatch = startup.me.proc.procLatch;
  sim::scope([&] { WaitEventSetWait({recoveryWakeupLatch, timeout, {}, true}); });
  ResetLatch(recoveryWakeupLatch);
}

SIM_FUNCTION(bool, rescanLatestTimeLine, Startup& startup) {
  const TimeLineHistory newExpectedTLEs = findNewestTimeLine(startup.me);
  const TimeLine newtarget = newExpectedTLEs.newest();
  const TimeLine recoveryTargetTLI = startup.expectedTLEs.peek().newest();
  if (newtarget == recoveryTargetTLI) return false;

  // This is invalid, and so too early, if the new timeline is no child of the old one.
  const Lsn replayLSN = startup.NextRecPtr.peek();
  if (newExpectedTLEs.tliSwitchPoint(recoveryTargetTLI).lsn < replayLSN) {
    elog(
        "LOG",
        fmt::format("new timeline {} forked off current database system timeline {} before current "
                    "recovery point {}",
                    newtarget.value, startup.replayTLI.peek().value,
                    startup.me.config.lsn_text(replayLSN)),
        "timeline");
    return false;
  }
  startup.expectedTLEs = newExpectedTLEs;
  sim::note("timeline", [&] { return "LOG:  new target timeline is " + to_string(newtarget); });
  return true;
}

SIM_FUNCTION(bool, XLogFileRead, Startup& startup, TimeLine tli) {
  Backend& me = startup.me;
  const WalFileName xlogfname = me.geometry.XLogFileName(tli, startup.readSegNo.get());
  startup.seg.ws_file = BasicOpenFile(me, xlogfname);
  if (!is_open(startup.seg.ws_file)) {
    sim::note("missing", [&] { return "finds no file " + to_string(xlogfname); });
    return false;
  }
  startup.seg.ws_tli = tli;
  return true;
}

// The newest timeline first, and never one older than the last file's. All of a file in pg_wal may
// be read, so only a patch has a use for the wanted position.
SIM_FUNCTION(bool, XLogFileReadAnyTLI, Startup& startup, Lsn /*RecPtr*/) {
  const Lsn last_byte = startup.me.geometry.segment_start(startup.readSegNo.get() + 1) - 1;
  const TimeLineHistory tles = startup.expectedTLEs.get();
  for (TimeLine tli = tles.tliOfPointInHistory(last_byte);
       tli >= kFirstTimeLine && startup.seg.ws_tli <= tli; --tli.value) {
    if (!tles.tliInHistory(tli) || !XLogFileRead(startup, tli)) continue;
    startup.flushedUpto = Lsn{UINT64_MAX};
    return true;
  }
  return false;
}

// Whether recovery is to end instead of waiting for the WAL up to the given position.
SIM_FUNCTION(bool, CheckForStandbyTrigger, Startup& startup, Lsn /*RecPtr*/) {
  const Server& server = startup.me.server;
  if (!server.standby_role->may_be_promoted) return false;
  if (startup.LocalPromoteIsTriggered == true) return true;
  if (!server.standby->XLogRecoveryCtl.SharedPromoteIsTriggered.load()) return false;
  sim::note("promote", [] { return "LOG:  received promote request"; });
  startup.LocalPromoteIsTriggered = true;
  return true;
}

SIM_FUNCTION(bool, PromoteIsTriggered, Backend& me) {
  return spinlocked_read(me.server.standby->XLogRecoveryCtl.SharedPromoteIsTriggered);
}

void Startup::fail_source() {
  if (is_open(seg.ws_file)) segment_close(*this);
  flushedUpto = Lsn{};
  lastSourceFailed = true;
}

// Logs errormsg, and gives up on the current source.
SIM_INLINE_FUNCTION(void, reject_source, Startup& startup) {
  const std::string& message = startup.errormsg.peek();
  elog("LOG", message, "invalid");
  if (startup.currentSource.peek() == XLogSource::XLOG_FROM_STREAM) {
    sim::report(fact::StreamedWalInvalid{startup.me, message});
  }
  startup.errormsg = std::string();
  startup.readBuf = WalImage();
  startup.fail_source();
}

std::string_view to_string(XLogSource source) {
  return source == XLogSource::XLOG_FROM_STREAM ? "XLOG_FROM_STREAM" : "XLOG_FROM_PG_WAL";
}

}  // namespace walsim::model
