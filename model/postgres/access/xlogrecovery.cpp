// access/transam/xlogrecovery.c: the loop that replays records.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

XLogRecoveryCtlData::XLogRecoveryCtlData(sim::System& system, const std::string& prefix, Lsn start)
    : lastReplayedEndRecPtr(system, prefix + "lastReplayedEndRecPtr", {start, kFirstTimeLine}),
      SharedPromoteIsTriggered(system, prefix + "SharedPromoteIsTriggered"),
      InsertTimeLineID(system, prefix + "InsertTimeLineID"),
      recovery_done(system, prefix + "RECOVERY_STATE_DONE"),
      InstallXLogFileSegmentActive(system, prefix + "InstallXLogFileSegmentActive"),
      lastCheckPoint(system, prefix + "lastCheckPoint") {}

Standby::Standby(Server& server, Connection& connection, const StandbyRole& role)
    : wrconn(connection),
      WalRcv(server.ShmemInitStruct<WalRcvData>(server.system, server.prefix)),
      XLogRecoveryCtl(server.ShmemInitStruct<XLogRecoveryCtlData>(server.system, server.prefix,
                                                                  server.start_lsn)),
      standby_signal(server.system, server.prefix + "standby.signal", true) {
  for (TimeLine tli = kSecondTimeLine; tli <= role.last_timeline; ++tli.value) {
    history_files.emplace_back(server.system, server.prefix + TLHistoryFileName(tli));
  }
  server.standby = this;
  server.standby_role = role;

  // The ring stays empty until promotion.
  XLogCtlData& XLogCtl = server.XLogCtl;
  const Size idx = XLogCtl.XLogRecPtrToBufIdx(server.start_lsn);
  XLogCtl.pages[idx].set({});
  XLogCtl.xlblocks[idx].set({});
  if (role.may_be_promoted) XLogCtl.InsertTimeLineID.shared = &XLogRecoveryCtl.InsertTimeLineID;
}

sim::Cell<TimeLineHistory>& Standby::history_file(TimeLine tli) {
  return history_files.at(tli.value - kSecondTimeLine.value);
}

TimeLineHistory Standby::newest_history() const {
  TimeLineHistory newest;
  for (const sim::Cell<TimeLineHistory>& file : history_files) {
    if (file.get() != TimeLineHistory{}) newest = file.get();
  }
  return newest;
}

Startup::Startup(Backend& backend, bool standby_signal_file_found)
    : XLogReaderState(backend, {&XLogPageRead, &wal_segment_open}),
      ArchiveRecoveryRequested(standby_signal_file_found) {}

// Whether the server is to be a standby. A step only where a promotion may have changed that.
SIM_FUNCTION(bool, readRecoverySignalFile, Backend& me) {
  if (me.server.standby == nullptr) return false;
  if (me.life == 0 || !me.server.standby_role->may_be_promoted) return true;
  const sim::Cell<bool>& file = me.server.standby->standby_signal;
  const bool found = sim::atomic({.operation = "stat", .cell = &file}, [&] { return file.get(); });
  if (!found) {
    sim::note("signal", [] { return "finds no standby.signal, and recovers as a primary"; });
  }
  return found;
}

// durable_unlink() of it. Only a restart would notice.
SIM_INLINE_FUNCTION(void, RemoveStandbySignalFile, Backend& me) {
  if (me.server.postmaster == nullptr) return;
  sim::Cell<bool>& file = me.server.standby->standby_signal;
  sim::atomic({.operation = "unlink", .cell = &file, .work = sim::Work::system_call},
              [&] { file.set(false); });
  sim::note("signal", [] { return "removes standby.signal"; });
}

// Leaves the reader where redo is to begin.
SIM_FUNCTION(void, InitWalRecovery, Startup& startup) {
  Backend& me = startup.me;
  const Server& server = me.server;
  const Lsn base_backup = server.first_checkpoint();
  const ControlFileData ControlFile = me.life > 0 ? server.postmaster->ControlFile.load()
                                                  : ControlFileData{base_backup, base_backup};
  startup.replayTLI = ControlFile.ThisTimeLineID;
  if (!startup.ArchiveRecoveryRequested) {
    startup.expectedTLEs = readTimeLineHistory(
        me, std::max(ControlFile.ThisTimeLineID, ControlFile.minRecoveryPoint.tli));
  } else if (me.life > 0) {
    startup.minRecoveryPoint = ControlFile.minRecoveryPoint;
    startup.expectedTLEs = findNewestTimeLine(me);
  }

  if (startup.ArchiveRecoveryRequested && ControlFile.checkPoint == base_backup) {
    // The base backup's own records count as replayed.
    startup.NextRecPtr = server.start_lsn;
    startup.DecodeRecPtr = server.initial_records.back().inserted_at;
  } else {
    require_record_at(startup, ControlFile.checkPoint,
                      "could not locate a valid checkpoint record at {}");
    if (ControlFile.redo != ControlFile.checkPoint) {
      require_record_at(startup, ControlFile.redo,
                        "could not find redo location {} referenced by checkpoint record");
    }
    startup.RedoStartLSN = ControlFile.redo;
    XLogBeginRead(startup, ControlFile.redo);
  }
  startup.StandbyMode = startup.ArchiveRecoveryRequested;
}

SIM_FUNCTION(void, PerformWalRecovery, Startup& startup) {
  Backend& me = startup.me;
  if (startup.StandbyMode && me.life > 0) {
    sim::Cell<TimedPosition>& replayed = me.server.standby->XLogRecoveryCtl.lastReplayedEndRecPtr;
    spinlocked(replayed, [&] {
      replayed.set({startup.NextRecPtr.peek(), startup.replayTLI.peek()});
    });
    startup.inconsistent = true;
    CheckRecoveryConsistency(startup);
    if (startup.inconsistent == true) {
      me.server.postmaster->status.update(
          [](ServerStatus& status) { status.pmState = PMState::PM_RECOVERY; });
    }
  }

  for (;;) {
    sim::at("next record");
    const Lsn previous = startup.DecodeRecPtr.get();
    const std::optional<XLogRecord> record = ReadRecord(startup);
    if (!record) break;
    ApplyWalRecord(startup, *record, previous);

    if (!startup.StandbyMode) continue;
    sim::at("wake");
    CheckRecoveryConsistency(startup);
    WaitLSNWakeup(me, WaitLSNType::standby_replay, startup.NextRecPtr.peek());
    SIM_STEP("what is replayed is written and flushed") {
      WaitLSNWakeup(me, WaitLSNType::standby_write, startup.NextRecPtr.peek());
      WaitLSNWakeup(me, WaitLSNType::standby_flush, startup.NextRecPtr.peek());
    }
  }
  const Lsn end = startup.NextRecPtr.get();
  sim::note("redo done", [&] { return "takes " + to_string(end) + " for the end of WAL"; });
  sim::report(fact::RedoDone{me, end});
}

// A restarted standby lets no client in before it has replayed up to minRecoveryPoint.
SIM_INLINE_FUNCTION(void, CheckRecoveryConsistency, Startup& startup) {
  if (!startup.inconsistent.peek() ||
      startup.NextRecPtr.peek() < startup.minRecoveryPoint.peek().lsn) {
    return;
  }
  startup.inconsistent = false;
  start_other_processes(startup.me);
}

// There are no data pages, so the redo itself takes time and no more.
SIM_FUNCTION(void, ApplyWalRecord, Startup& startup, const XLogRecord& record, Lsn previous) {
  Backend& me = startup.me;
  const xl_end_of_recovery xlrec = xl_end_of_recovery::of(record);
  const bool switchedTLI =
      record.kind == RecordKind::END_OF_RECOVERY && startup.replayTLI != xlrec.ThisTimeLineID;
  if (switchedTLI) {
    checkTimeLineSwitch(startup, xlrec);
    startup.replayTLI = xlrec.ThisTimeLineID;
  }
  xlogrecovery_redo(startup, record);

  // Nobody else runs during crash recovery.
  if (!startup.StandbyMode) {
    const Lsn lsn = startup.DecodeRecPtr.get();
    sim::note("redo", [&] {
      return fmt::format("replays a {} record at {}", to_string(record.kind), to_string(lsn));
    });
    sim::report(fact::RecordReplayed{me, lsn, previous, record});
  } else {
    RecoveryRestartPoint(startup, record);
    sim::Cell<TimedPosition>& last = me.server.standby->XLogRecoveryCtl.lastReplayedEndRecPtr;
    sim::atomic({.operation = "redo", .cell = &last, .work = sim::Work::none}, [&] {
      const TimedPosition replayed{startup.NextRecPtr.peek(), startup.replayTLI.peek()};
      const TimedPosition before = std::exchange(last.edit(), replayed);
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
  }
  if (switchedTLI) RemoveNonParentXlogFiles(me, startup.NextRecPtr.get(), xlrec.ThisTimeLineID);
}

SIM_FUNCTION(void, checkTimeLineSwitch, Startup& startup, xl_end_of_recovery xlrec) {
  const Backend& me = startup.me;
  const auto [newTLI, prevTLI] = xlrec;
  const TimeLine replayTLI = startup.replayTLI.get();
  if (prevTLI != replayTLI) {
    panic(me, fmt::format("unexpected previous timeline ID {} (current timeline ID {}) in "
                          "checkpoint record",
                          prevTLI.value, replayTLI.value));
  }
  if (newTLI < replayTLI || !startup.expectedTLEs.get().tliInHistory(newTLI)) {
    panic(me, fmt::format("unexpected timeline ID {} (after {}) in checkpoint record", newTLI.value,
                          replayTLI.value));
  }
  const TimedPosition minimum = startup.minRecoveryPoint.get();
  if (startup.NextRecPtr < minimum.lsn && newTLI > minimum.tli) {
    panic(me, fmt::format("unexpected timeline ID {} in checkpoint record, before reaching minimum "
                          "recovery point {} on timeline {}",
                          newTLI.value, me.config.lsn_text(minimum.lsn), minimum.tli.value));
  }
}

SIM_INLINE_FUNCTION(void, xlogrecovery_redo, Startup& startup, const XLogRecord& record) {
  if (record.kind != RecordKind::OVERWRITE_CONTRECORD) return;
  const Lsn overwritten = startup.overwrittenRecPtr.get();
  if (record.payload != xl_overwrite_contrecord(overwritten)) {
    ereport(startup.me,
            {Cause::impossible,
             "mismatching overwritten LSN: the reader has skipped " + lsn_or_none(overwritten)},
            "FATAL");
  }
  startup.overwrittenRecPtr = Lsn{};
}

SIM_FUNCTION(EndOfWalRecoveryInfo, FinishWalRecovery, Startup& startup) {
  Backend& me = startup.me;
  if (startup.StandbyMode) XLogShutdownWalRcv(me);
  startup.StandbyMode = false;
  startup.currentSource = XLogSource::XLOG_FROM_PG_WAL;

  EndOfWalRecoveryInfo result{startup.ArchiveRecoveryRequested, startup.RedoStartLSN.get(),
                              startup.DecodeRecPtr.get(),       startup.replayTLI.get(),
                              startup.NextRecPtr.get(),         startup.expectedTLEs.get()};
  if (!startup.ArchiveRecoveryRequested) {
    result.abortedRecPtr = startup.abortedRecPtr.get();
    result.missingContrecPtr = startup.missingContrecPtr.get();
  }

  require_record_at(startup, result.lastRec, {});
  result.endOfLogTLI = startup.seg.ws_tli.get();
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
  startup.lastSourceFailed = false;
  for (;;) {
    sim::at("read");
    if (const std::optional<XLogRecord> record = XLogReadRecord(startup)) {
      const TimeLine tli = startup.latestPageTLI.peek();
      if (startup.expectedTLEs.peek().tliInHistory(tli)) return record;
      report_invalid_record(startup, "unexpected timeline ID {1} at LSN {0}",
                            startup.latestPagePtr.peek(), to_string(tli));
    }
    if (is_open(startup.seg.ws_file)) segment_close(startup);
    if (startup.errormsg == std::string()) return std::nullopt;
    if (!startup.StandbyMode) {
      elog("LOG", startup.errormsg.peek(), "end");
      return std::nullopt;
    }
    reject_source(startup);
    sim::at("retry");
    if (CheckForStandbyTrigger(startup, startup.NextRecPtr.peek())) return std::nullopt;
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

// Reads the record at `lsn`, or PANICs with `complaint`, which has {} for that. Without one, it has
// the reader's own words.
SIM_INLINE_FUNCTION(void, require_record_at, Startup& startup, Lsn lsn,
                    std::string_view complaint) {
  XLogBeginRead(startup, lsn);
  if (sim::scope([&] { return ReadRecord(startup).has_value(); })) return;
  sim::report(fact::RedoDone{startup.me, {}});
  if (complaint.empty() && startup.errormsg != std::string()) {
    panic(startup.me, startup.errormsg.get());
  }
  if (complaint.empty()) complaint = "could not read the last record again, at {}";
  panic(startup.me, fmt::format(fmt::runtime(complaint), startup.me.config.lsn_text(lsn)));
}

// access/transam/xlog.c

// Tells a standby's checkpointer, if it has one, of each checkpoint record.
SIM_FUNCTION(void, RecoveryRestartPoint, Startup& startup, const XLogRecord& record) {
  using enum RecordKind;
  const Server& server = startup.me.server;
  if (server.checkpointerProc == nullptr) return;
  const Lsn lsn = startup.DecodeRecPtr.peek();
  if (record.kind == CHECKPOINT_REDO || record.kind == CHECKPOINT_SHUTDOWN) {
    startup.lastRedoRecord = lsn;
  }
  if (record.kind != CHECKPOINT_ONLINE && record.kind != CHECKPOINT_SHUTDOWN) return;

  sim::Cell<ReplayedCheckPoint>& last = server.standby->XLogRecoveryCtl.lastCheckPoint;
  spinlocked(last, [&] {
    last.set({lsn,
              {startup.NextRecPtr.peek(), startup.replayTLI.peek()},
              startup.lastRedoRecord.peek()});
  });
}

}  // namespace walsim::model
