#include "model/reader/local_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/reader/read_paths.hpp"
#include "model/replication/slots.hpp"
#include "model/server/elog.hpp"
#include "model/standby/standby.hpp"
#include "model/xlog/write.hpp"

namespace walsim::model {
namespace {

// How far there is WAL to read, and the server's timeline.
TimedPosition end_of_wal(Backend& me) {
  if (!RecoveryInProgress(me)) return {GetFlushRecPtr(me), me.XLogCtl.InsertTimeLineID};
  const TimedPosition replayed = GetXLogReplayRecPtr(me);
  return {replayed.lsn, timeline_in_recovery(me, replayed.tli)};
}

std::optional<Size> read_local_xlog_page_guts(XLogReaderState& state, Lsn targetPagePtr,
                                              Size reqLen, bool wait_for_wal) {
  for (;;) {
    const auto [end, currTLI] = sim::scope([&] { return end_of_wal(state.me); });
    const auto [tli, validUntil] = XLogReadDetermineTimeline(state.me, targetPagePtr, currTLI);
    const Lsn read_upto = tli == currTLI ? end : validUntil;
    if (read_upto >= targetPagePtr + reqLen) {
      const Size count = std::min(XLOG_BLCKSZ, read_upto - targetPagePtr);
      sim::at("read", count, currTLI, tli);
      read_page(state, {targetPagePtr, count, currTLI, tli});
      return count;
    }
    if (!wait_for_wal) return std::nullopt;
    sim::at("poll");
    sim::sleep({"pg_usleep", std::chrono::milliseconds(1)});
  }
}

[[noreturn]] void report_unreadable(const XLogReaderState& state) {
  const Backend& me = state.me;
  const Lsn lsn = state.NextRecPtr.get();
  const std::string what = me.MyReplicationSlot != nullptr
                               ? "could not find record for logical decoding"
                               : "could not read WAL at " + me.config.lsn_text(lsn);
  ereport(me, {Cause::unreadable_wal, fmt::format("{}: {}", what, state.errormsg.get()),
               first_suspect(state)});
}

}  // namespace

SIM_FUNCTION(std::optional<Size>, read_local_xlog_page, XLogReaderState& state, Lsn targetPagePtr,
             Size reqLen) {
  return read_local_xlog_page_guts(state, targetPagePtr, reqLen, true);
}

SIM_FUNCTION(std::optional<Size>, read_local_xlog_page_no_wait, XLogReaderState& state,
             Lsn targetPagePtr, Size reqLen) {
  return read_local_xlog_page_guts(state, targetPagePtr, reqLen, false);
}

SIM_FUNCTION(TimeLine, wal_segment_open, XLogReaderState& state, SegNo nextSegNo, TimeLine tli) {
  open_segment(state, nextSegNo, tli, "pg_wal/");
  return tli;
}

SIM_FUNCTION(void, LocalReaderMain, Backend& me, Lsn start) {
  XLogReaderState state(me, {&read_local_xlog_page, &wal_segment_open});
  XLogBeginRead(state, start);
  for (;;) {
    sim::at("next record");
    const Lsn previous = state.NextRecPtr.get();
    if (!XLogReadRecord(state)) report_unreadable(state);
    LogicalConfirmReceivedLocation(me, previous, state.NextRecPtr.get());
  }
}

}  // namespace walsim::model
