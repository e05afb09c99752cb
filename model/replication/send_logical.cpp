// replication/walsender.c: logical streaming.
#include <algorithm>

#include "model/reader/read_paths.hpp"
#include "model/replication/sendable.hpp"
#include "model/replication/slots.hpp"
#include "model/replication/wakeup.hpp"
#include "model/replication/walsender.hpp"
#include "model/server/elog.hpp"
#include "model/standby/standby.hpp"

namespace walsim::model {
namespace {

// Leaves RecentFlushPtr at or past `loc`.
SIM_FUNCTION(void, WalSndWaitForWal, WalSender& sender, Lsn loc) {
  Latch& MyLatch = sender.me.proc.procLatch;
  if (sender.RecentFlushPtr >= loc) return;
  for (;;) {
    sim::at("top");
    sender.RecentFlushPtr = Lsn{};
    ResetLatch(MyLatch);
    const Lsn flushed = WalSndSendLimit(sender);
    if (flushed >= loc) {
      sender.RecentFlushPtr = flushed;
      break;
    }
    sim::at("wait");
    WalSndWait(sender, loc);
  }
  // The reset above may have swallowed a wakeup that WalSndLoop() was to see.
  SetLatch(MyLatch);
}

// Sets the timeline for WalSndSegmentOpen(), and returns the server's own.
TimeLine choose_timeline(WalSender& sender, Lsn targetPagePtr) {
  Backend& me = sender.me;
  const TimeLine currTLI =
      RecoveryInProgress(me) ? timeline_in_recovery(me) : me.XLogCtl.InsertTimeLineID;
  const TimeLineToRead to_read = XLogReadDetermineTimeline(me, targetPagePtr, currTLI);
  if (me.server.standby != nullptr) {
    sender.sendTimeLine = to_read.currTLI;
    sender.sendTimeLineValidUpto = to_read.currTLIValidUntil;
  }
  return currTLI;
}

}  // namespace

SIM_FUNCTION(std::optional<Size>, logical_read_xlog_page, XLogReaderState& state, Lsn targetPagePtr,
             Size reqLen) {
  auto& sender = static_cast<WalSender&>(state);
  WalSndWaitForWal(sender, targetPagePtr + reqLen);
  const TimeLine currTLI = sim::scope([&] { return choose_timeline(sender, targetPagePtr); });
  const Size count = std::min(XLOG_BLCKSZ, sender.RecentFlushPtr.get() - targetPagePtr);

  check_removed(sender, RemovalCheck::before_read, targetPagePtr);
  targetPagePtr = read_page(state, {targetPagePtr, count, currTLI, currTLI});
  sim::at("read", count, state.me.geometry.XLByteToSeg(targetPagePtr));
  check_removed(sender, RemovalCheck::after_read, targetPagePtr);
  return count;
}

SIM_FUNCTION(void, XLogSendLogical, WalSender& sender) {
  Backend& me = sender.me;
  const Lsn previous = sender.NextRecPtr.get();
  const std::optional<XLogRecord> record = XLogReadRecord(sender);
  if (!record) {
    ereport(me,
            {Cause::unreadable_wal,
             "could not find record while sending logically-decoded data: " + sender.errormsg.get(),
             first_suspect(sender)});
  }
  // A switch changes nothing that a client would hear of.
  if (record->kind != RecordKind::SWITCH) pq_flush(sender, sender.NextRecPtr.get());
  LogicalConfirmReceivedLocation(me, previous, sender.NextRecPtr.get());
}

}  // namespace walsim::model
