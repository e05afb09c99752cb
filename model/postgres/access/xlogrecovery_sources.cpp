// access/transam/xlogrecovery.c: where recovery gets its next page from.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

// Waits for the page, from whichever source. If it fails with no errormsg, there is no more WAL.
SIM_FUNCTION(std::optional<Size>, XLogPageRead, XLogReaderState& state, Lsn targetPagePtr,
             Size reqLen) {
  auto& startup = static_cast<Startup&>(state);
  Backend& me = state.me;
  const SegNo targetSegNo = me.geometry.XLByteToSeg(targetPagePtr);
  const Size targetPageOff = me.geometry.XLogSegmentOffset(targetPagePtr);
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
        image.put(targetPagePtr, readLen, file.block(targetPageOff / XLOG_BLCKSZ));
      });
    });
    sim::report(fact::StandbyPageRead{me, readFile, targetPagePtr});

    // ReadRecord() would go back to the start of the record, in a segment that the primary may have
    // removed.
    SIM_STEP("retry a segment's bad first page") {
      if (targetPageOff == 0 && !XLogReaderValidatePageHeader(state, targetPagePtr)) {
        reject_source(startup);
        state.readBuf = WalImage(targetPagePtr);
        continue;
      }
    }
    return readLen;
  }
}

// NOLINTBEGIN(readability-function-*): one function, as in PostgreSQL

// Leaves readFile open, and flushedUpto at or past `RecPtr`.
SIM_FUNCTION(bool, WaitForWALToBecomeAvailable, Startup& startup, Lsn RecPtr) {
  using enum XLogSource;
  Backend& me = startup.me;
  const auto wait_latch = [&](const sim::Timer* timeout) {
    sim::scope([&] { WaitEventSetWait({me.proc.procLatch, timeout, {}, true}); });
    ResetLatch(me.proc.procLatch);
  };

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
        RequestXLogStreaming(me, {RecPtr - 1, tli});
      } else {
        ShutdownWalRcv(me);
        if (!rescanLatestTimeLine(startup) && startup.LocalPromoteIsTriggered == false) {
          const sim::Timer interval{"wal_retrieve_retry_interval", std::chrono::seconds(5)};
          const sim::WhenAtRest still_asleep([&] { sim::report(fact::StartupAwaitsRetry{me}); });
          wait_latch(&interval);
        }
        startup.currentSource = XLOG_FROM_PG_WAL;
      }
    }

    if (startup.currentSource == XLOG_FROM_PG_WAL) {
      if (is_open(startup.seg.ws_file)) segment_close(startup);
      if (XLogFileReadAnyTLI(startup, RecPtr)) return true;
      startup.fail_source();
      continue;
    }

    sim::at("stream", streaming_reply_sent);
    if (!WalRcvStreaming(me)) {
      startup.fail_source();
      continue;
    }
    if (startup.flushedUpto < RecPtr) {
      const TimedPosition flushed = GetWalRcvFlushRecPtr(me);
      const bool havedata = RecPtr <= flushed.lsn && startup.seg.ws_tli == flushed.tli;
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

    // Such a reply matters only to commits that wait for their replay.
    if (me.server.standby->remote_apply && !std::exchange(streaming_reply_sent, true)) {
      WalRcvRequestApplyReply(me);
    }
    const sim::WhenAtRest still_asleep([&] {
      const bool stopped = me.server.standby->WalRcv.walRcvState.get() == WalRcvState::STOPPED;
      sim::report(fact::StartupAwaitsStream{me, {RecPtr, startup.seg.ws_tli.peek()}, stopped});
    });
    wait_latch(nullptr);
  }
}

// NOLINTEND(readability-function-*)

SIM_FUNCTION(bool, rescanLatestTimeLine, Startup& startup) {
  if (startup.expectedTLEs != TimeLineHistory{}) return false;
  startup.expectedTLEs = readTimeLineHistory(startup.me, kSecondTimeLine);
  if (startup.expectedTLEs == TimeLineHistory{}) return false;
  sim::note("timeline", [] { return "LOG:  new target timeline is 2"; });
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
// be read, up to the wanted position and beyond.
SIM_FUNCTION(bool, XLogFileReadAnyTLI, Startup& startup, Lsn /*RecPtr*/) {
  const Lsn last_byte = startup.me.geometry.segment_start(startup.readSegNo.get() + 1) - 1;
  const TimeLine newest = startup.expectedTLEs.get().tliOfPointInHistory(last_byte);
  const bool found =
      (newest == kSecondTimeLine && XLogFileRead(startup, newest)) ||
      (startup.seg.ws_tli <= kFirstTimeLine && XLogFileRead(startup, kFirstTimeLine));
  if (found) startup.flushedUpto = Lsn{UINT64_MAX};
  return found;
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

void Startup::fail_source() {
  if (is_open(seg.ws_file)) segment_close(*this);
  flushedUpto = Lsn{};
  lastSourceFailed = true;
}

// Logs errormsg, and gives up on the current source.
SIM_INLINE_FUNCTION(void, reject_source, Startup& startup) {
  const std::string& message = startup.errormsg.peek();
  sim::note("invalid", [&] { return "LOG:  " + message; });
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
