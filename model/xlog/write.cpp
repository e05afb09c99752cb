#include "model/xlog/write.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/ipc/atomics.hpp"
#include "model/server/elog.hpp"
#include "model/server/events.hpp"
#include "model/server/fd.hpp"
#include "model/xlog/events.hpp"
#include "model/xlog/segment_files.hpp"

namespace walsim::model {
namespace {

// Makes openLogFile the segment that holds the byte before `end`.
void open_segment_ending_at(Backend& me, Lsn end, TimeLine tli) {
  const SegNo segno = me.geometry.XLByteToPrevSeg(end);
  sim::scope([&] {
    const bool same = me.openLogSegNo == segno;
    if (same && is_open(me.openLogFile)) return;
    if (is_open(me.openLogFile)) close(me, me.openLogFile);
    me.openLogSegNo = segno;
    sim::at("open", same);
    me.openLogFile = same ? XLogFileOpen(me, segno, tli) : XLogFileInit(me, segno, tli);
  });
}

// One pwrite() from the ring. Returns where it got to.
Lsn pg_pwrite(Backend& me, Lsn from, Lsn end) {
  return me.server.pg_wal.pwrite(me.openLogFile.get().value(), [&](WalDirectory::Contents& file) {
    if (me.config.faults.interrupts && sim::choose("is the write interrupted", 2) == 1) return from;
    const Lsn reached = from + bytes_transferred(me, from, end - from);
    for (Lsn at = from; at < reached; at = at.page_end()) {
      file.edit_block(me.geometry.XLogSegmentOffset(at) / XLOG_BLCKSZ)
          .copy_from(me.XLogCtl.pages[me.XLogCtl.XLogRecPtrToBufIdx(at)].get(), at.page_offset(),
                     std::min(reached, at.page_end()) - at.page_start());
    }
    sim::note("write", [&] {
      return fmt::format("writes {} to {} from the ring to {}", to_string(from), to_string(reached),
                         to_string(me.openLogFile.peek()->opened_as));
    });
    sim::report(WalWritten{from, reached - from});
    return reached;
  });
}

// Whole pages go out, even while inserters are still filling the last one.
void write_pages(Backend& me, Lsn start, Lsn end) {
  sim::scope([&] {
    for (Lsn from = start; from < end;) {
      sim::at("write", from);
      from = pg_pwrite(me, from, end);
    }
  });
}

void sync_open_segment(Backend& me) {
  issue_xlog_fsync(me, me.openLogFile.get().value());
  me.wake_wal_senders = true;
  me.LogwrtResult.Flush = me.LogwrtResult.Write.peek();
}

void write_up_to(Backend& me, Lsn upto, TimeLine tli, bool flexible) {
  XLogCtlData& XLogCtl = me.XLogCtl;
  sim::Private<Lsn>& Write = me.LogwrtResult.Write;
  Lsn gathered_from;  // the first page of the next write, if any has been gathered

  while (Write < upto) {
    sim::at("next page", gathered_from);
    const Size curridx = XLogCtl.XLogRecPtrToBufIdx(Write.peek());
    const Lsn EndPtr = XLogCtl.xlblocks[curridx].load();
    if (Write >= EndPtr) {
      panic(me, fmt::format("xlog write request {} is past end of log {}",
                            me.config.lsn_text(Write.get()), me.config.lsn_text(EndPtr)));
    }
    Write = EndPtr;
    const bool ispartialpage = upto < EndPtr;
    open_segment_ending_at(me, EndPtr, tli);
    if (!gathered_from.valid()) gathered_from = EndPtr - XLOG_BLCKSZ;

    const bool finishing_seg = !ispartialpage && me.geometry.XLogSegmentOffset(EndPtr) == 0;
    if (upto <= EndPtr || curridx == XLogCtl.pages.size() - 1 || finishing_seg) {
      write_pages(me, std::exchange(gathered_from, {}), EndPtr);
      sim::at("written", EndPtr);
      if (finishing_seg) sync_open_segment(me);
    }
    if (ispartialpage) Write = upto;
    const bool may_stop = !me.config.write_past_segment_end || curridx == XLogCtl.pages.size() - 1;
    if (flexible && !gathered_from.valid() && may_stop) break;
  }
}

}  // namespace

void forget_write_result(Backend& me) {
  me.LogwrtResult.Flush = Lsn{};
  me.LogwrtResult.Write = Lsn{};
}

void RefreshXLogWriteResult(Backend& me) {
  forget_write_result(me);
  sim::scope([&] {
    me.LogwrtResult.Flush = me.XLogCtl.logFlushResult.load();
    pg_read_barrier("RefreshXLogWriteResult: between Flush and Write");
    me.LogwrtResult.Write = me.XLogCtl.logWriteResult.load();
    sim::report(PositionsRefreshed{me});
  });
}

void close_finished_segment(Backend& me) {
  const SegNo segno = me.geometry.XLByteToPrevSeg(me.LogwrtResult.Write.peek());
  if (is_open(me.openLogFile) && me.openLogSegNo != segno) close(me, me.openLogFile);
}

SIM_FUNCTION(void, XLogWrite, Backend& me, XLogwrtRqst WriteRqst, TimeLine tli, bool flexible) {
  XLogCtlData& XLogCtl = me.XLogCtl;
  auto& LogwrtResult = me.LogwrtResult;

  RefreshXLogWriteResult(me);
  sim::scope([&] { write_up_to(me, WriteRqst.Write, tli, flexible); });

  if (LogwrtResult.Flush < WriteRqst.Flush && LogwrtResult.Flush < LogwrtResult.Write.peek()) {
    close_finished_segment(me);
    if (!is_open(me.openLogFile)) {
      me.openLogSegNo = me.geometry.XLByteToPrevSeg(LogwrtResult.Write.peek());
      me.openLogFile = XLogFileOpen(me, me.openLogSegNo.get(), tli);
    }
    sim::at("sync");
    sync_open_segment(me);
  }
  count_descriptors(me);

  // Nobody else learns of the write or the fsync before this.
  sim::at("publish");
  spinlocked_raise(XLogCtl.LogwrtRqst_Write, LogwrtResult.Write.get());
  XLogCtl.logWriteResult.store(LogwrtResult.Write.get());
  sim::report(PositionPublished{me});
  pg_write_barrier("XLogWrite: between Write and Flush");
  XLogCtl.logFlushResult.store(LogwrtResult.Flush.get());
  sim::note("flush",
            [&] { return "publishes the flush position " + to_string(LogwrtResult.Flush.peek()); });
  sim::report(PositionPublished{me});
}

// PostgreSQL refreshes both private copies here, but readers never use them.
SIM_FUNCTION(Lsn, GetFlushRecPtr, Backend& me) {
  const Lsn flushed = me.XLogCtl.logFlushResult.load();
  sim::note("look", [&] { return "reads the flush position, " + to_string(flushed); });
  pg_read_barrier("GetFlushRecPtr: after loading Flush");
  return flushed;
}

}  // namespace walsim::model
