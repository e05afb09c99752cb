#include "model/systems/scripted_primary.hpp"

namespace walsim::model {
namespace {

constexpr sim::Timer kPause{"the primary's next flush", std::chrono::milliseconds(1)};

StartReplicationCmd await_request(Connection& connection, Lsn end) {
  const sim::WhenAtRest still_waiting([end] { sim::report(fact::ScriptAwaitsRequest{end}); });
  return connection.accept();
}

}  // namespace

ScriptedPrimary::ScriptedPrimary(const Server& standby)
    : geometry_(standby.config.geometry), end_(standby.start_lsn.page_start()) {
  for (const XLogRecord& record : standby.initial_records) insert(record.kind, record.xl_tot_len);
  message_ends_.clear();
}

void ScriptedPrimary::append(const Operations& operations) {
  for (const Operation& operation : operations) {
    if (operation.action == Action::switch_segment) {
      throw sim::InputError("a scripted primary cannot switch segments");
    }
    const bool plain = operation.action == Action::insert;
    if (operation.action != Action::flush) {
      insert(plain ? RecordKind::MESSAGE : RecordKind::COMMIT, operation.bytes);
    }
    if (!plain) message_ends_.push_back(end_);
  }
  message_ends_.push_back(end_);
}

void ScriptedPrimary::switch_timeline() {
  switchpoint_ = end_;
  insert(RecordKind::END_OF_RECOVERY, kEndOfRecoveryRecordSize);
  message_ends_.push_back(end_);
}

Page& ScriptedPrimary::page_at(Lsn lsn) {
  const TimeLine tli = TimeLineHistory{switchpoint_}.tliOfPointInHistory(lsn.page_start());
  return pages_.try_emplace(lsn.page_start(), Page::initialized(geometry_, lsn.page_start(), tli))
      .first->second;
}

void ScriptedPrimary::insert(RecordKind kind, Size xl_tot_len) {
  const BytePos start = geometry_.XLogRecPtrToBytePos(end_);
  const XLogRecord record{geometry_.XLogBytePosToRecPtr(start),
                          records_.empty() ? Lsn{} : records_.back().inserted_at,
                          static_cast<std::uint32_t>(xl_tot_len), kind};
  for (Size done = 0; done < xl_tot_len;) {
    const Lsn at = geometry_.XLogBytePosToRecPtr(start + done);
    const Size length = std::min(xl_tot_len - done, at.page_end() - at);
    if (done > 0) page_at(at).continue_record(xl_tot_len - done);
    page_at(at).write(make_piece(record, done, length, at.page_offset()));
    done += length;
  }
  records_.push_back(record);
  end_ = geometry_.XLogBytePosToEndRecPtr(start + MAXALIGN(xl_tot_len));
}

Lsn ScriptedPrimary::end_of(TimeLine tli) const {
  return tli == kFirstTimeLine && switchpoint_.valid() ? switchpoint_ : end_;
}

WalMessage ScriptedPrimary::next_message(Lsn sentPtr, TimeLine tli) const {
  if (sentPtr >= end_of(tli)) return {.switchpoint = switchpoint_};
  // What the old timeline had is there already when the new one is asked for.
  const Lsn after = tli == kFirstTimeLine ? sentPtr : std::max(sentPtr, switchpoint_);
  const Lsn end = *std::upper_bound(message_ends_.begin(), message_ends_.end(), after);
  WalMessage message{.wal = WalImage(sentPtr)};
  for (Lsn at = sentPtr; at < end; at = at.page_end()) {
    message.wal.put(at, std::min(end, at.page_end()) - at, pages_.at(at.page_start()));
  }
  return message;
}

void ScriptedPrimary::stream(Connection& connection, StartReplicationCmd cmd) const {
  const auto closed = [&] { return !connection.is_streaming(); };
  for (Lsn sentPtr = cmd.startpoint; sentPtr < end_ || end_of(cmd.timeline) < end_;) {
    sim::at("next message", sentPtr);
    const WalMessage message = next_message(sentPtr, cmd.timeline);
    const bool sent = sim::atomic({.operation = "send",
                                   .cell = &connection.to_standby.arrived,
                                   .ready = closed,
                                   .timer = &kPause},
                                  [&] {
                                    if (!closed()) connection.to_standby.put(message);
                                    return !closed();
                                  });
    if (!sent) return;
    sim::note("send", [&] { return "sends " + to_string(message); });
    if (message.switchpoint.valid()) return;
    sentPtr = message.wal.end();
  }
}

void ScriptedPrimary::serve(Connection& connection) const {
  for (;;) {
    sim::at("accept");
    const StartReplicationCmd cmd = await_request(connection, end_);
    sim::scope([&] {
      sim::remember(cmd);
      stream(connection, cmd);
    });
  }
}

}  // namespace walsim::model
