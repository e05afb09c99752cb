#include "model/systems/sessions.hpp"

namespace walsim::model {
namespace {

// Takes and returns XactLastRecEnd, the end of the last record inserted.
Lsn perform(Backend& me, const Operation& operation, Lsn XactLastRecEnd) {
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

Lsn where_to_start_reading(Backend& me) {
  return me.MyReplicationSlot != nullptr ? ReplicationSlotAcquire(me) : me.server.start_lsn;
}

}  // namespace

SIM_FUNCTION(void, PostgresMain, Backend& me, const Operations& operations) {
  Lsn XactLastRecEnd;
  for (Size i = 0; i < operations.size(); ++i) {
    if (operations[i].action != Action::flush) XactLastRecEnd = {};
    sim::at("operation", i, XactLastRecEnd);
    XactLastRecEnd = perform(me, operations[i], XactLastRecEnd);
  }
}

SIM_FUNCTION(void, LocalReaderMain, Backend& me) {
  const Lsn start = where_to_start_reading(me);
  XLogReaderState state(me, {&read_local_xlog_page, &wal_segment_open});
  XLogBeginRead(state, start);
  for (;;) {
    sim::at("next record");
    const Lsn previous = state.NextRecPtr.get();
    if (!XLogReadRecord(state)) report_unreadable(state);
    LogicalIncreaseRestartDecodingForSlot(me, previous, state.NextRecPtr.get());
  }
}

void serve_scripted_client(Backend& me, ReplicationKind kind) {
  const Lsn start = where_to_start_reading(me);
  if (me.server.starts_late(me.proc)) sim::report(WalSenderAttends{me, start});
  if (kind == ReplicationKind::logical || me.server.standby == nullptr) {
    WalSender sender(me, kind, start);
    return WalSndLoop(sender);
  }
  const Lsn switchpoint = StartReplication(me, {start, kFirstTimeLine}, nullptr);
  const Lsn segment = switchpoint - me.geometry.XLogSegmentOffset(switchpoint);
  StartReplication(me, {segment, kSecondTimeLine}, nullptr);
}

void serve_standby(Backend& me, Connection& client) {
  for (;;) {
    sim::at("accept");
    const StartReplicationCmd cmd = client.accept();
    sim::report(WalSenderAttends{me, cmd.startpoint});
    const std::optional<Error> error = PG_TRY([&] { StartReplication(me, cmd, &client); });
    const bool wal_is_gone = error && error->cause == Cause::unreadable_wal;
    sim::atomic({.operation = "close", .cell = &client.state}, [&] {
      if (client.is_streaming()) client.close();
      if (wal_is_gone) client.lost_for_good.set(true);
    });
  }
}

}  // namespace walsim::model
