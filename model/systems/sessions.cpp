#include "model/systems/sessions.hpp"

namespace walsim::model {
namespace {

// Takes and returns XactLastRecEnd, the end of the last record inserted. Its frame must go when it
// returns, or what is left there would multiply the states in the proof of merges.
[[gnu::noinline]] Lsn perform(Backend& me, const Operation& operation, Lsn XactLastRecEnd) {
  switch (operation.action) {
    case Action::insert:
      return XLogInsert(me, RecordKind::MESSAGE, operation.bytes);
    case Action::commit:
      XactLastRecEnd = RecordTransactionCommit(me, operation.bytes, me.config.synchronous_commit);
      if (!XactLastRecEnd.valid()) break;
      sim::note("commit", [&] {
        return "acknowledges the commit that ends at " + to_string(XactLastRecEnd);
      });
      sim::report(fact::CommitAcknowledged{me, XactLastRecEnd});
      break;
    case Action::async_commit:
      return RecordTransactionCommit(me, operation.bytes, false);
    case Action::switch_segment:
      // The transaction has written WAL but has no XID, so it commits with no record and no flush.
      XLogSetAsyncXactLSN(me, RequestXLogSwitch(me));
      return {};
    case Action::flush:
      XLogFlush(me, XactLastRecEnd);
      break;
  }
  return XactLastRecEnd;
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

SIM_FUNCTION(void, PostgresMain, Backend& me, const Operations& operations) {
  Lsn XactLastRecEnd;
  for (Size i = 0; i < operations.size(); ++i) {
    if (operations[i].action != Action::flush) XactLastRecEnd = {};
    sim::at("operation", i, XactLastRecEnd);
    CHECK_FOR_INTERRUPTS(me);
    XactLastRecEnd = perform(me, operations[i], XactLastRecEnd);
  }
}

SIM_FUNCTION(void, LocalReaderMain, Backend& me) {
  const Lsn start = where_to_start_reading(me);
  XLogReaderState state(me, {&read_local_xlog_page, &wal_segment_open});
  XLogBeginRead(state, start);
  for (;;) {
    sim::at("next record");
    CHECK_FOR_INTERRUPTS(me);
    const Lsn previous = state.NextRecPtr.get();
    if (!XLogReadRecord(state)) report_unreadable(state);
    follow_scripted_client(me, previous, state.NextRecPtr.get());
  }
}

void serve_scripted_client(Backend& me, ReplicationKind kind) {
  if (kind == ReplicationKind::logical) return StartLogicalReplication(me, nullptr);
  const Lsn start = where_to_start_reading(me);
  if (me.server.starts_late(me.proc)) sim::report(WalSenderAttends{me, start});
  if (me.server.standby == nullptr) {
    WalSender sender(me, kind, start);
    return WalSndLoop(sender);
  }
  for (StartReplicationCmd cmd{start, kFirstTimeLine};;) {
    sim::at("timeline", cmd);
    const TimedPosition next = StartReplication(me, cmd, nullptr);
    cmd = {me.geometry.round_down_to_segment(next.lsn), next.tli};
  }
}

void serve_client(Backend& me, Connection& client) {
  const auto is_stopping = [&] { return me.server.stop_requested(); };
  for (;;) {
    sim::at("accept");
    const StartReplicationCmd cmd = client.accept(is_stopping);
    if (!cmd.startpoint.valid()) return;

    bool timeline_ended = false;
    const std::optional<Error> error = PG_TRY([&] {
      if (me.proc.type == BackendType::logical_sender) return StartLogicalReplication(me, &client);
      sim::report(WalSenderAttends{me, cmd.startpoint});
      timeline_ended = StartReplication(me, cmd, &client).lsn.valid();
    });
    // The client has yet to read the CopyDone.
    if (timeline_ended) continue;

    const bool wal_is_gone =
        error && (error->cause == Cause::unreadable_wal || error->segment_removed);
    sim::at("close", wal_is_gone);
    ReplicationSlotCleanup(me);
    sim::atomic({.operation = "close", .cell = &client.state}, [&] {
      if (client.is_streaming()) client.close();
      if (wal_is_gone) client.lost_for_good.set(true);
    });
  }
}

}  // namespace walsim::model
