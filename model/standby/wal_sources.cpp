// access/transam/xlogrecovery.c: where a standby gets its next page from.
#include <algorithm>
#include <limits>

#include "model/ipc/atomics.hpp"
#include "model/reader/read_page.hpp"
#include "model/replication/send_early.hpp"
#include "model/server/fd.hpp"
#include "model/standby/events.hpp"
#include "model/standby/startup.hpp"
#include "model/standby/walreceiver.hpp"

namespace walsim::model {
namespace {

constexpr Lsn kNoLimit{std::numeric_limits<std::uint64_t>::max()};
constexpr sim::Timer kRetryInterval{"wal_retrieve_retry_interval", std::chrono::seconds(5)};

void fail_source(Startup& startup) {
  if (is_open(startup.seg.ws_file)) segment_close(startup);
  startup.flushedUpto = Lsn{};
  startup.lastSourceFailed = true;
}

SIM_FUNCTION(bool, CheckForStandbyTrigger, Startup& startup) {
  if (startup.standby.config.promotion == Promotion::never) return false;
  if (startup.LocalPromoteIsTriggered == true) return true;
  if (!startup.standby.XLogRecoveryCtl.SharedPromoteIsTriggered.load()) return false;
  sim::note("promote", [] { return "LOG:  received promote request"; });
  startup.LocalPromoteIsTriggered = true;
  return true;
}

SIM_FUNCTION(bool, rescanLatestTimeLine, Startup& startup) {
  if (startup.expectedTLEs != TimeLineHistory{}) return false;
  startup.expectedTLEs = readTimeLineHistory(startup.me, kSecondTimeLine);
  if (startup.expectedTLEs == TimeLineHistory{}) return false;
  sim::note("timeline", [] { return "LOG:  new target timeline is 2"; });
  return true;
}

SIM_FUNCTION(bool, XLogFileRead, Startup& startup, TimeLine tli) {
  Backend& me = startup.me;
  startup.seg.ws_file = BasicOpenFile(me, me.geometry.XLogFileName(tli, startup.readSegNo.get()));
  if (!is_open(startup.seg.ws_file)) return false;
  startup.seg.ws_tli = tli;
  return true;
}

// The newest timeline first, and never one older than the last file's.
SIM_FUNCTION(bool, XLogFileReadAnyTLI, Startup& startup) {
  const Lsn last_byte = startup.me.geometry.segment_start(startup.readSegNo.get() + 1) - 1;
  const TimeLine newest = startup.expectedTLEs.get().tliOfPointInHistory(last_byte);
  if (newest == kSecondTimeLine && XLogFileRead(startup, newest)) return true;
  return startup.seg.ws_tli <= kFirstTimeLine && XLogFileRead(startup, kFirstTimeLine);
}

// PostgreSQL takes any valid record in pg_wal. With hold-replay only promotion may; after a
// restart, nothing past minRecoveryPoint counts as confirmed until the primary says so again.
Lsn limit_in_pg_wal(Startup& startup) {
  const Config& config = startup.me.config;
  if (!has_safeguard(config, Safeguard::hold_replay)) return kNoLimit;
  if (startup.LocalPromoteIsTriggered == true &&
      has_safeguard(config, Safeguard::promote_with_tail)) {
    return kNoLimit;
  }
  const TimedPosition usable = GetWalRcvFlushRecPtr(startup.me);
  const bool restarted = usable.tli == TimeLine{};
  if (restarted && !has_safeguard(config, Safeguard::hold_replay_after_restart)) return kNoLimit;
  return usable.lsn;
}

bool try_pg_wal(Startup& startup, Lsn RecPtr) {
  const Lsn limit = sim::scope([&] { return limit_in_pg_wal(startup); });
  if (limit < RecPtr || !XLogFileReadAnyTLI(startup)) return false;
  startup.flushedUpto = limit;
  return true;
}

void wait_for_wakeup(Backend& me, const sim::Timer* timeout) {
  sim::scope([&] { WaitEventSetWait({me.proc.procLatch, timeout, {}, true}); });
  ResetLatch(me.proc.procLatch);
}

// False if the stream has ended, or is to.
bool try_stream(Startup& startup, Lsn RecPtr) {
  Backend& me = startup.me;
  for (bool streaming_reply_sent = !startup.standby.config.remote_apply;;) {
    sim::at("look", streaming_reply_sent);
    if (!WalRcvStreaming(me)) return false;
    if (startup.flushedUpto < RecPtr) {
      const TimedPosition flushed = GetWalRcvFlushRecPtr(me);
      const bool havedata = RecPtr <= flushed.lsn && startup.seg.ws_tli == flushed.tli;
      startup.flushedUpto = havedata ? flushed.lsn : Lsn{};
    }
    sim::at("looked", streaming_reply_sent);
    if (startup.flushedUpto >= RecPtr) {
      return is_open(startup.seg.ws_file) || XLogFileRead(startup, startup.seg.ws_tli.get());
    }
    if (CheckForStandbyTrigger(startup)) return false;
    if (!std::exchange(streaming_reply_sent, true)) WalRcvRequestApplyReply(me);
    sim::at("sleep");
    const sim::WhenAtRest still_asleep([&] {
      sim::report(StartupAwaitsStream{me, {RecPtr, startup.seg.ws_tli.peek()}});
    });
    wait_for_wakeup(me, nullptr);
  }
}

// Whether a stream for `RecPtr` would leave out a part of the current record that a power loss may
// have torn. No CRC has covered that part yet.
bool would_skip_unverified_wal(Startup& startup, Lsn RecPtr) {
  const Geometry& geometry = startup.me.geometry;
  const Lsn startpoint = geometry.segment_start(geometry.XLByteToPrevSeg(RecPtr));
  return startup.NextRecPtr < startpoint && GetWalRcvFlushRecPtr(startup.me).lsn < startpoint;
}

// False if that is the end of recovery or, with errormsg set, of this attempt at the record.
bool leave_pg_wal(Startup& startup, Lsn RecPtr) {
  const bool seen_before = startup.LocalPromoteIsTriggered == true;
  if (CheckForStandbyTrigger(startup)) {
    // The attempt that has just failed may have stopped short of the unconfirmed tail.
    return !seen_before && has_safeguard(startup.me.config, Safeguard::hold_replay);
  }
  if (startup.standby.config.restream_unverified_record &&
      would_skip_unverified_wal(startup, RecPtr)) {
    startup.errormsg =
        "the first part of the record at " + to_string(startup.NextRecPtr.peek()) + " may be torn";
    return false;
  }
  const TimeLine tli = startup.expectedTLEs.peek().tliOfPointInHistory(startup.NextRecPtr.peek());
  startup.currentSource = XLogSource::XLOG_FROM_STREAM;
  startup.seg.ws_tli = tli;
  RequestXLogStreaming(startup.me, {RecPtr - 1, tli});
  return true;
}

void leave_stream(Startup& startup) {
  ShutdownWalRcv(startup.me);
  if (!rescanLatestTimeLine(startup) && startup.LocalPromoteIsTriggered == false) {
    const sim::WhenAtRest still_asleep([&] { sim::report(StartupAwaitsRetry{startup.me}); });
    wait_for_wakeup(startup.me, &kRetryInterval);
  }
  startup.currentSource = XLogSource::XLOG_FROM_PG_WAL;
}

// Leaves readFile open, and flushedUpto at or past `RecPtr`.
SIM_FUNCTION(bool, WaitForWALToBecomeAvailable, Startup& startup, Lsn RecPtr) {
  const auto streaming = [&] { return startup.currentSource == XLogSource::XLOG_FROM_STREAM; };
  for (;;) {
    sim::at("next source");
    if (startup.lastSourceFailed == true) {
      startup.lastSourceFailed = false;
      if (streaming()) {
        sim::scope([&] { leave_stream(startup); });
      } else if (!sim::scope([&] { return leave_pg_wal(startup, RecPtr); })) {
        return false;
      }
    }
    sim::at("try");
    if (!streaming() && is_open(startup.seg.ws_file)) segment_close(startup);
    const auto attempt = streaming() ? try_stream : try_pg_wal;
    if (sim::scope([&] { return attempt(startup, RecPtr); })) return true;
    fail_source(startup);
  }
}

// Returns how much of the page may be used.
Size pread_page(Startup& startup, Lsn targetPagePtr) {
  Backend& me = startup.me;
  const Size readLen = std::min(XLOG_BLCKSZ, startup.flushedUpto.peek() - targetPagePtr);
  const Size block = me.geometry.XLogSegmentOffset(targetPagePtr) / XLOG_BLCKSZ;
  const WalFile& readFile = startup.seg.ws_file.peek().value();
  me.server.pg_wal.pread(readFile, [&](const WalDirectory::Contents& file) {
    startup.readBuf.modify(
        [&](WalImage& image) { image.put(targetPagePtr, readLen, file.block(block)); });
  });
  sim::report(StandbyPageRead{me, readFile, targetPagePtr});
  return readLen;
}

}  // namespace

std::string_view to_string(XLogSource source) {
  return source == XLogSource::XLOG_FROM_STREAM ? "XLOG_FROM_STREAM" : "XLOG_FROM_PG_WAL";
}

void reject_source(Startup& startup) {
  const std::string& message = startup.errormsg.peek();
  sim::note("invalid", [&] { return "LOG:  " + message; });
  if (startup.currentSource.peek() == XLogSource::XLOG_FROM_STREAM) {
    sim::report(StreamedWalInvalid{startup.me, message});
  }
  startup.errormsg = std::string();
  startup.readBuf = WalImage();
  fail_source(startup);
}

// A bad header at the start of a segment is retried right here. ReadRecord() would go back to the
// start of the record, in a segment that the primary may have removed.
SIM_FUNCTION(std::optional<Size>, XLogPageRead_standby, XLogReaderState& state, Lsn targetPagePtr,
             Size reqLen) {
  auto& startup = static_cast<Startup&>(state);
  const Geometry& geometry = state.me.geometry;
  const SegNo targetSegNo = geometry.XLByteToSeg(targetPagePtr);
  if (is_open(state.seg.ws_file) && startup.readSegNo != targetSegNo) segment_close(state);
  startup.readSegNo = targetSegNo;

  const bool checks_header = startup.standby.config.retry_bad_page_header &&
                             geometry.XLogSegmentOffset(targetPagePtr) == 0;
  for (;;) {
    if (!is_open(state.seg.ws_file) || startup.flushedUpto < targetPagePtr + reqLen) {
      sim::at("wait");
      if (!WaitForWALToBecomeAvailable(startup, targetPagePtr + reqLen)) return std::nullopt;
    }
    sim::at("read");
    const Size readLen = pread_page(startup, targetPagePtr);
    if (!checks_header || XLogReaderValidatePageHeader(state, targetPagePtr)) return readLen;
    sim::at("bad header");
    reject_source(startup);
    state.readBuf = WalImage(targetPagePtr);
  }
}

}  // namespace walsim::model
