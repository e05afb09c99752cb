#include "real/run/inserter.hpp"

#include <fmt/core.h>

namespace walsim::real {
namespace {

using model::Action;
using model::Size;

// Sizes of records and their parts, with wal_level = logical.
constexpr Size kRowRecord = 64;
constexpr Size kCommitRecord = 48;
constexpr Size kMessageHeader = 24;
constexpr Size kShortDataHeader = 2;
constexpr Size kLongDataHeader = 5;
constexpr Size kMostShortData = 255;

constexpr std::string_view kAskPosition = "SELECT pg_current_wal_insert_lsn()";

Size empty_message_record(std::size_t entry) {
  return model::SizeOfXLogRecord + kShortDataHeader + kMessageHeader +
         message_prefix(entry).size() + 1;
}

// The content that gives a message's record this size, or the nearest that it can have.
Size content_for(Size record, std::size_t entry) {
  const Size empty = empty_message_record(entry);
  if (record <= empty) return 0;
  const Size most_short = kMostShortData - (empty - model::SizeOfXLogRecord - kShortDataHeader);
  return record - empty <= most_short
             ? record - empty
             : std::max(most_short, record - empty - (kLongDataHeader - kShortDataHeader));
}

// From `here` to the first place that fits the aim and is at least `least` away.
Size distance_to(const properties::Aim& aim, model::Lsn here, Size least,
                 const model::Geometry& geometry) {
  const Size step =
      aim.edge == properties::Edge::page ? model::XLOG_BLCKSZ : geometry.wal_segment_size;
  for (model::Lsn edge{here.value - here.value % step + step};; edge += step) {
    const auto distance = static_cast<std::int64_t>(geometry.XLogRecPtrToBytePos(edge) -
                                                    geometry.XLogRecPtrToBytePos(here)) +
                          aim.beyond;
    if (distance >= static_cast<std::int64_t>(least)) return static_cast<Size>(distance);
  }
}

std::string emit(std::size_t entry, Size length, bool is_transactional) {
  const std::string pattern = message_pattern(entry);
  return fmt::format("SELECT pg_logical_emit_message({}, '{}', left(repeat('{}', {}), {}))",
                     is_transactional, message_prefix(entry), pattern, length / pattern.size() + 1,
                     length);
}

}  // namespace

Entry* carry_out(const Chore& chore, const std::string& inserter, Session& session, Ledger& ledger,
                 const model::Geometry& geometry) {
  const auto [action, bytes] = chore.operation;
  if (action == Action::switch_segment) {
    session.query("SELECT pg_switch_wal()");
    return nullptr;
  }
  const std::size_t number = ledger.size();
  const bool commits = action != Action::insert;
  Entry& entry =
      ledger.emplace_back(Entry{.has_row = commits && action != Action::flush,
                                .node = session.node.number,
                                .origin = fmt::format("{}'s {}", inserter, chore.text())});
  const bool aborts = chore.kind == Chore::Kind::abort;
  std::string sql = commits || aborts ? "BEGIN; " : "";
  if (action == Action::async_commit) sql += "SET LOCAL synchronous_commit = off; ";
  if (entry.has_row) sql += fmt::format("INSERT INTO walsim VALUES ({}); ", number);

  const Size after = commits ? kCommitRecord : 0;
  Size record = bytes - std::min(bytes, after + (entry.has_row ? kRowRecord : 0));
  if (chore.aim) {
    const model::Lsn here = session.lsn_from(std::exchange(sql, "") + std::string(kAskPosition));
    record = distance_to(*chore.aim, here, empty_message_record(number) + after, geometry) - after;
  }
  if (!entry.has_row || record >= empty_message_record(number)) {
    entry.message = content_for(record, number);
    sql += emit(number, *entry.message, commits);
  }
  if (commits || aborts)
    sql += fmt::format("; {}; {}", commits ? "COMMIT" : "ROLLBACK", kAskPosition);
  const model::Lsn end = session.lsn_from(sql);
  // After a crash that place may hold other WAL.
  if (!session.is_stale())
    entry.due = geometry.XLogBytePosToEndRecPtr(geometry.XLogRecPtrToBytePos(end));
  return commits ? &entry : nullptr;
}

}  // namespace walsim::real
