// access/transam/xlogrecovery.c: the loop that replays records.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

XLogRecoveryCtlData::XLogRecoveryCtlData(sim::System& system, const std::string& prefix, Lsn start)
    : lastReplayedEndRecPtr(system, prefix + "lastReplayedEndRecPtr", {start, kFirstTimeLine}),
      SharedPromoteIsTriggered(system, prefix + "SharedPromoteIsTriggered"),
      InsertTimeLineID(system, prefix + "InsertTimeLineID"),
      recovery_done(system, prefix + "RECOVERY_STATE_DONE") {}

Standby::Standby(Server& server, Connection& connection)
    : wrconn(connection),
      WalRcv(server.ShmemInitStruct<WalRcvData>(server.system, server.prefix)),
      XLogRecoveryCtl(server.ShmemInitStruct<XLogRecoveryCtlData>(server.system, server.prefix,
                                                                  server.start_lsn)),
      history_file(server.system, server.prefix + "00000002.history") {
  server.standby = this;
  server.standby_role.emplace();

  // The ring stays empty until promotion, and nothing is ever inserted on the first timeline.
  XLogCtlData& XLogCtl = server.XLogCtl;
  const Size idx = XLogCtl.XLogRecPtrToBufIdx(server.start_lsn);
  XLogCtl.pages[idx].set({});
  XLogCtl.xlblocks[idx].set({});
  XLogCtl.InsertTimeLineID = kSecondTimeLine;
}

Startup::Startup(Backend& backend)
    : XLogReaderState(backend, {&XLogPageRead, &wal_segment_open}),
      StandbyMode(me.server.standby != nullptr) {}

// Leaves the reader where redo is to begin.
SIM_FUNCTION(void, InitWalRecovery, Startup& startup) {
  const Server& server = startup.me.server;

  // Behind the checkpoint of the base backup, also after a crash: there are no restartpoints.
  if (startup.StandbyMode) {
    startup.NextRecPtr = server.start_lsn;
    startup.DecodeRecPtr = server.initial_records.back().inserted_at;
    return;
  }

  const ControlFileData ControlFile = server.postmaster->ControlFile.load();
  require_record_at(startup, ControlFile.checkPoint,
                    "could not locate a valid checkpoint record at {}");
  if (ControlFile.redo != ControlFile.checkPoint) {
    require_record_at(startup, ControlFile.redo,
                      "could not find redo location {} referenced by checkpoint record");
  }
  startup.RedoStartLSN = ControlFile.redo;
  XLogBeginRead(startup, ControlFile.redo);
}

SIM_FUNCTION(void, PerformWalRecovery, Startup& startup) {
  for (;;) {
    sim::at("next record");
    const Lsn previous = startup.DecodeRecPtr.get();
    const std::optional<XLogRecord> record = ReadRecord(startup);
    if (!record) break;
    ApplyWalRecord(startup, *record, previous);
  }
  const Lsn end = startup.NextRecPtr.get();
  sim::note("redo done", [&] { return "takes " + to_string(end) + " for the end of WAL"; });
  sim::report(fact::RedoDone{startup.me, end});
}

// There are no data pages, so the redo itself takes time and no more.
SIM_FUNCTION(void, ApplyWalRecord, Startup& startup, const XLogRecord& record, Lsn previous) {
  Backend& me = startup.me;

  // Nobody else runs during crash recovery.
  if (!startup.StandbyMode) {
    const Lsn lsn = startup.DecodeRecPtr.get();
    sim::note("redo", [&] {
      return fmt::format("replays a {} record at {}", to_string(record.kind), to_string(lsn));
    });
    return sim::report(fact::RecordReplayed{me, lsn, previous, record});
  }

  const bool switchedTLI = record.kind == RecordKind::END_OF_RECOVERY;
  if (switchedTLI) startup.replayTLI = kSecondTimeLine;

  sim::Cell<TimedPosition>& lastReplayed = me.server.standby->XLogRecoveryCtl.lastReplayedEndRecPtr;
  sim::atomic({.operation = "redo", .cell = &lastReplayed, .work = sim::Work::none}, [&] {
    const TimedPosition replayed{startup.NextRecPtr.peek(), startup.replayTLI.peek()};
    const TimedPosition before = std::exchange(lastReplayed.edit(), replayed);
    sim::note("replay", [&] {
      return fmt::format("replays the {}, up to {}", to_string(record), to_string(replayed));
    });
    sim::report(fact::StandbyReplayed{me, record, before, replayed});
  });
  sim::report(PositionPublished{me});

  if (AllowCascadeReplication(me)) WalSndWakeup(me, switchedTLI, true);
  if (record.kind == RecordKind::COMMIT && me.server.standby->remote_apply) {
    WalRcvRequestApplyReply(me);
  }
  if (switchedTLI) RemoveNonParentXlogFiles(me, startup.NextRecPtr.get());
}

SIM_FUNCTION(EndOfWalRecoveryInfo, FinishWalRecovery, Startup& startup) {
  EndOfWalRecoveryInfo result{startup.RedoStartLSN.get(), startup.DecodeRecPtr.get(),
                              startup.NextRecPtr.get()};
  if (startup.StandbyMode) return result;  // XLogInitNewTimeline() reads the last page
  result.abortedRecPtr = startup.abortedRecPtr.get();
  result.missingContrecPtr = startup.missingContrecPtr.get();

  require_record_at(startup, result.lastRec, "could not read the last record again, at {}");
  if (result.endOfLog.page_offset() != 0) {
    result.lastPage.copy_from(startup.readBuf.peek().page(result.endOfLog), 0,
                              result.endOfLog.page_offset());
  }
  if (is_open(startup.seg.ws_file)) segment_close(startup);
  return result;
}

// Nothing once recovery is over. Invalid WAL is no error: it is how crash recovery finds the end,
// and for a standby it is just the end of what one source has.
SIM_FUNCTION(std::optional<XLogRecord>, ReadRecord, Startup& startup) {
  for (;;) {
    sim::at("read");
    if (const std::optional<XLogRecord> record = XLogReadRecord(startup)) return record;
    if (is_open(startup.seg.ws_file)) segment_close(startup);
    if (startup.errormsg == std::string()) return std::nullopt;
    if (!startup.StandbyMode) {
      sim::note("end", [&] { return "LOG:  " + startup.errormsg.peek(); });
      return std::nullopt;
    }
    reject_source(startup);
  }
}

SIM_FUNCTION(TimedPosition, GetXLogReplayRecPtr, Backend& me) {
  const auto replayed = spinlocked_read(me.server.standby->XLogRecoveryCtl.lastReplayedEndRecPtr);
  sim::note("look", [&] { return "reads the replay position, " + to_string(replayed); });
  return replayed;
}

// The startup process's own latch stands for recoveryWakeupLatch.
SIM_INLINE_FUNCTION(void, WakeupRecovery, Backend& me) {
  SetLatch(me.server.startupProc->procLatch);
}

// Reads the record at `lsn`, or PANICs with `complaint`, which has {} for that.
SIM_INLINE_FUNCTION(void, require_record_at, Startup& startup, Lsn lsn,
                    std::string_view complaint) {
  XLogBeginRead(startup, lsn);
  if (sim::scope([&] { return ReadRecord(startup).has_value(); })) return;
  sim::report(fact::RedoDone{startup.me, {}});
  panic(startup.me, fmt::format(fmt::runtime(complaint), startup.me.config.lsn_text(lsn)));
}

}  // namespace walsim::model
