// access/transam/xlog.c: writing the ring out, and the positions that say how far.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

// NOLINTBEGIN(readability-function-*): one function, as in PostgreSQL

// Needs WALWriteLock. If flexible, it may stop after one write.
SIM_FUNCTION(void, XLogWrite, Backend& me, XLogwrtRqst WriteRqst, TimeLine tli, bool flexible) {
  const CriticalSection section;  // in PostgreSQL, each caller starts one
  XLogCtlData& XLogCtl = me.XLogCtl;
  auto& LogwrtResult = me.LogwrtResult;
  RefreshXLogWriteResult(me);

  Lsn from;  // the first page of the next write, if any has been gathered
  while (LogwrtResult.Write < WriteRqst.Write) {
    sim::at("next page", from);
    const Size curridx = XLogCtl.XLogRecPtrToBufIdx(LogwrtResult.Write.peek());
    const Lsn EndPtr = XLogCtl.xlblocks[curridx].load();
    if (LogwrtResult.Write >= EndPtr) {
      panic(me,
            fmt::format("xlog write request {} is past end of log {}",
                        me.config.lsn_text(LogwrtResult.Write.get()), me.config.lsn_text(EndPtr)));
    }
    LogwrtResult.Write = EndPtr;
    const bool ispartialpage = WriteRqst.Write < EndPtr;

    const SegNo segno = me.geometry.XLByteToPrevSeg(EndPtr);
    if (me.openLogSegNo != segno) {
      if (is_open(me.openLogFile)) XLogFileClose(me);
      me.openLogSegNo = segno;
      me.openLogFile = XLogFileInit(me, segno, tli);
    }
    if (!is_open(me.openLogFile)) me.openLogFile = XLogFileOpen(me, segno, tli);

    if (!from.valid()) from = EndPtr - XLOG_BLCKSZ;
    const bool last_iteration = WriteRqst.Write <= EndPtr;
    const bool finishing_seg = !ispartialpage && me.geometry.XLogSegmentOffset(EndPtr) == 0;
    if (last_iteration || curridx == XLogCtl.pages.size() - 1 || finishing_seg) {
      // Whole pages go out, even while inserters are still filling the last one.
      while (from < EndPtr) {
        sim::at("write", from, EndPtr);
        const Lsn reached = pg_pwrite(me, me.openLogFile.get().value(), nullptr, from, EndPtr);
        if (reached == from) continue;  // EINTR
        sim::note("write", [&] {
          return fmt::format("writes {} to {} from the ring to {}", to_string(from),
                             to_string(reached), to_string(me.openLogFile.peek()->opened_as));
        });
        sim::report(fact::WalWritten{me, from, reached - from});
        from = reached;
      }
      from = {};

      if (finishing_seg) {
        issue_xlog_fsync(me, me.openLogFile.get().value());
        WalSndWakeupRequest(me);
        LogwrtResult.Flush = LogwrtResult.Write.peek();
        sim::report(fact::SegmentFinished{me, me.MyLockNo.peek().has_value()});
      }
    }

    if (ispartialpage) {
      LogwrtResult.Write = WriteRqst.Write;
      break;
    }
    if (flexible && !from.valid()) break;
  }

  if (LogwrtResult.Flush < WriteRqst.Flush && LogwrtResult.Flush < LogwrtResult.Write.peek()) {
    close_finished_segment(me);
    if (!is_open(me.openLogFile)) {
      me.openLogSegNo = me.geometry.XLByteToPrevSeg(LogwrtResult.Write.peek());
      me.openLogFile = XLogFileOpen(me, me.openLogSegNo.get(), tli);
    }
    issue_xlog_fsync(me, me.openLogFile.get().value());
    WalSndWakeupRequest(me);
    LogwrtResult.Flush = LogwrtResult.Write.peek();
  }
  count_descriptors(me);

  // Nobody else learns of the write or the fsync before this.
  spinlocked_raise(XLogCtl.LogwrtRqst_Write, LogwrtResult.Write.get());
  XLogCtl.logWriteResult.store(LogwrtResult.Write.get());
  sim::report(PositionPublished{me});
  pg_write_barrier("XLogWrite: between Write and Flush");
  XLogCtl.logFlushResult.store(LogwrtResult.Flush.get());
  sim::note("flush",
            [&] { return "publishes the flush position " + to_string(LogwrtResult.Flush.peek()); });
  sim::report(PositionPublished{me});
}

// NOLINTEND(readability-function-*)

SIM_INLINE_FUNCTION(void, RefreshXLogWriteResult, Backend& me) {
  forget_write_result(me);
  const Lsn Flush = me.XLogCtl.logFlushResult.load();
  me.LogwrtResult.Flush = Flush;
  pg_read_barrier("RefreshXLogWriteResult: between Flush and Write");
  const Lsn Write = me.XLogCtl.logWriteResult.load();
  me.LogwrtResult.Write = Write;
  sim::report(PositionsRefreshed{me, Write, Flush});
}

// PostgreSQL refreshes both private copies here, but readers never use them.
SIM_FUNCTION(Lsn, GetFlushRecPtr, Backend& me) {
  const Lsn flushed = me.XLogCtl.logFlushResult.load();
  sim::note("look", [&] { return "reads the flush position, " + to_string(flushed); });
  pg_read_barrier("GetFlushRecPtr: after loading Flush");
  return flushed;
}

void forget_write_result(Backend& me) {
  me.LogwrtResult.Flush = Lsn{};
  me.LogwrtResult.Write = Lsn{};
}

// Closes openLogFile unless it holds the last byte written.
SIM_INLINE_FUNCTION(void, close_finished_segment, Backend& me) {
  const SegNo segno = me.geometry.XLByteToPrevSeg(me.LogwrtResult.Write.peek());
  if (is_open(me.openLogFile) && me.openLogSegNo != segno) XLogFileClose(me);
}

}  // namespace walsim::model
