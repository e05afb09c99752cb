#include "model/recovery/startup.hpp"

#include <fmt/core.h>

#include "model/reader/local_reader.hpp"
#include "model/recovery/events.hpp"
#include "model/recovery/postmaster.hpp"
#include "model/replication/slot_control.hpp"
#include "model/server/elog.hpp"
#include "model/server/events.hpp"
#include "model/server/fd.hpp"
#include "model/xlog/checkpoint.hpp"
#include "model/xlog/flush.hpp"
#include "model/xlog/insert.hpp"
#include "model/xlog/insert_locks.hpp"
#include "model/xlog/ring.hpp"
#include "model/xlog/segment_files.hpp"

namespace walsim::model {
namespace {

constexpr Size kOverwriteContrecordSize = 42;

SIM_FUNCTION(std::optional<Size>, XLogPageRead, XLogReaderState& state, Lsn targetPagePtr,
             Size /*reqLen*/) {
  return read_page_from_pg_wal(state, targetPagePtr, state.me.XLogCtl.InsertTimeLineID);
}

// Invalid WAL is no error here: it is how recovery finds the end.
SIM_FUNCTION(std::optional<XLogRecord>, ReadRecord, XLogReaderState& state) {
  const std::optional<XLogRecord> record = XLogReadRecord(state);
  if (record) return record;
  if (is_open(state.seg.ws_file)) segment_close(state);
  if (state.errormsg != std::string()) {
    sim::note("end", [&] { return "LOG:  " + state.errormsg.peek(); });
  }
  return std::nullopt;
}

void require_record_at(XLogReaderState& state, Lsn lsn, std::string_view complaint) {
  XLogBeginRead(state, lsn);
  if (sim::scope([&] { return ReadRecord(state).has_value(); })) return;
  sim::report(RedoDone{state.me, {}});
  panic(state.me, fmt::format(fmt::runtime(complaint), state.me.config.lsn_text(lsn)));
}

SIM_FUNCTION(void, InitWalRecovery, XLogReaderState& state, ControlFileData control) {
  require_record_at(state, control.checkPoint, "could not locate a valid checkpoint record at {}");
  if (control.redo == control.checkPoint) return;
  require_record_at(state, control.redo,
                    "could not find redo location {} referenced by checkpoint record");
}

SIM_FUNCTION(void, PerformWalRecovery, XLogReaderState& state, Lsn redo) {
  const Backend& me = state.me;
  XLogBeginRead(state, redo);
  for (;;) {
    sim::at("next record");
    const Lsn previous = state.DecodeRecPtr.get();
    const std::optional<XLogRecord> record = ReadRecord(state);
    if (!record) break;
    const Lsn lsn = state.DecodeRecPtr.get();
    sim::note("redo", [&] {
      return fmt::format("replays a {} record at {}", to_string(record->kind), to_string(lsn));
    });
    sim::report(RecordReplayed{me, lsn, previous, *record});
  }
  const Lsn end = state.NextRecPtr.get();
  sim::note("redo done", [&] { return "takes " + to_string(end) + " for the end of WAL"; });
  sim::report(RedoDone{me, end});
}

// Reads the last record again, to have its page.
SIM_FUNCTION(EndOfWalRecoveryInfo, FinishWalRecovery, XLogReaderState& state) {
  EndOfWalRecoveryInfo info{state.DecodeRecPtr.get(), state.NextRecPtr.get(),
                            state.abortedRecPtr.get(), state.missingContrecPtr.get(), Page{}};
  require_record_at(state, info.lastRec, "could not read the last record again, at {}");
  if (info.endOfLog.page_offset() != 0) {
    info.lastPage.copy_from(state.readBuf.peek().page(info.endOfLog), 0,
                            info.endOfLog.page_offset());
  }
  if (is_open(state.seg.ws_file)) segment_close(state);
  return info;
}

EndOfWalRecoveryInfo replay(Backend& me, ControlFileData control) {
  return sim::scope([&] {
    XLogReaderState state(me, {&XLogPageRead, &wal_segment_open});
    InitWalRecovery(state, control);
    PerformWalRecovery(state, control.redo);
    return FinishWalRecovery(state);
  });
}

// The flag tells readers that the record which they are putting together has no end.
SIM_FUNCTION(void, CreateOverwriteContrecordRecord, Backend& me, Lsn pagePtr, TimeLine newTLI) {
  WALInsertLockAcquire(me);
  me.XLogCtl.pages[GetXLogBuffer(me, pagePtr, newTLI)].store_part(
      [](Page& page) { page.header.xlp_info |= XLP_FIRST_IS_OVERWRITE_CONTRECORD; });
  WALInsertLockRelease(me);
  XLogFlush(me, XLogInsert(me, RecordKind::OVERWRITE_CONTRECORD, kOverwriteContrecordSize));
}

}  // namespace

std::optional<Size> read_page_from_pg_wal(XLogReaderState& state, Lsn targetPagePtr, TimeLine tli) {
  Backend& me = state.me;
  const SegNo segno = me.geometry.XLByteToSeg(targetPagePtr);
  const WalFileName name = me.geometry.XLogFileName(tli, segno);
  if (!state.seg.ws_file.look([&](const auto& file) { return file && file->opened_as == name; })) {
    if (is_open(state.seg.ws_file)) segment_close(state);
    state.seg.ws_file = BasicOpenFile(me, name);
    if (!is_open(state.seg.ws_file)) {
      sim::note("missing", [&] { return "finds no file " + to_string(name); });
      return std::nullopt;
    }
  }
  state.seg.ws_segno = segno;
  state.seg.ws_tli = tli;
  WALRead(state, state.readBuf, targetPagePtr, XLOG_BLCKSZ, tli);
  return XLOG_BLCKSZ;
}

void resume_wal_at(Backend& me, Lsn EndOfLog, const EndOfWalRecoveryInfo& info) {
  XLogCtlData& XLogCtl = me.XLogCtl;
  sim::atomic({.operation = "initialize", .cell = &XLogCtl.Insert}, [&] {
    XLogCtl.Insert.set(
        {me.geometry.XLogRecPtrToBytePos(EndOfLog), me.geometry.XLogRecPtrToBytePos(info.lastRec)});
    if (EndOfLog.page_offset() != 0) {
      const Size firstIdx = XLogCtl.XLogRecPtrToBufIdx(EndOfLog);
      XLogCtl.pages[firstIdx].set(info.lastPage);
      XLogCtl.xlblocks[firstIdx].set(EndOfLog.page_end());
    }
    XLogCtl.InitializedUpTo.set((EndOfLog - 1).page_end());
    for (sim::Cell<Lsn>* position : {&XLogCtl.logInsertResult, &XLogCtl.logWriteResult,
                                     &XLogCtl.logFlushResult, &XLogCtl.LogwrtRqst_Write}) {
      position->set(EndOfLog);
    }
    for (const auto& callback : me.server.on_resume) callback(EndOfLog);
    sim::note("resume", [&] {
      const std::string text = "resumes the log at " + to_string(EndOfLog);
      if (!info.abortedRecPtr.valid()) return text;
      return fmt::format("{}, {} the first part of the broken record at {}", text,
                         EndOfLog > info.endOfLog ? "behind" : "on top of",
                         to_string(info.abortedRecPtr));
    });
    sim::report(WalResumed{me, info.endOfLog, EndOfLog});
    sim::report(PositionPublished{me});
  });
}

SIM_FUNCTION(void, SyncDataDirectory, Backend& me) { me.server.pg_wal.syncfs(); }

SIM_FUNCTION(void, StartupXLOG, Backend& me) {
  const TimeLine newTLI = me.XLogCtl.InsertTimeLineID;
  SyncDataDirectory(me);
  if (me.server.ReplicationSlotCtl != nullptr) StartupReplicationSlots(me);
  const ControlFileData control = me.server.postmaster->ControlFile.load();
  const EndOfWalRecoveryInfo info = replay(me, control);

  // The first part of a broken record may have been sent, so it must stay as it is.
  const bool overwrite = me.config.overwrite_contrecord && info.missingContrecPtr.valid();
  const Lsn EndOfLog = overwrite ? info.missingContrecPtr : info.endOfLog;
  resume_wal_at(me, EndOfLog, info);

  sim::at("resumed", control.redo, overwrite, EndOfLog);
  PreallocXlogFiles(me, EndOfLog, newTLI);
  if (overwrite) CreateOverwriteContrecordRecord(me, EndOfLog, newTLI);
  sim::at("checkpoint", control.redo);
  PerformRecoveryXLogAction(me, control.redo);
}

}  // namespace walsim::model
