#include "properties/inserted_wal.hpp"

#include <algorithm>

#include "properties/on_server.hpp"

namespace walsim::properties {

using namespace model;
using namespace model::fact;

namespace {

// A lone standby's log is what its scripted primary has, until promotion cuts it back.
std::vector<XLogRecord> records_at_start(const ServerView& server) {
  if (!server.standby_role) return server.initial_records;
  return {server.standby_role->script.begin(), server.standby_role->script.end()};
}

Lsn end_of(const Geometry& geometry, const XLogRecord& record) {
  return geometry.XLogBytePosToEndRecPtr(geometry.XLogRecPtrToBytePos(record.inserted_at) +
                                         record.xl_tot_len);
}

void lay_over(Page& page, Lsn pageaddr, const WalImage& part) {
  if (pageaddr < part.start().page_start() || pageaddr >= part.end()) return;
  page.copy_from(part.page(pageaddr), std::max(part.start(), pageaddr) - pageaddr, XLOG_BLCKSZ);
}

}  // namespace

const InsertedWal& InsertedWal::of(sim::System& system) {
  return system.find_or_make<InsertedWal>(first_server(system));
}

InsertedWal::InsertedWal(ServerView& server)
    : server_(server),
      records_(server.system, "ghost.inserted", records_at_start(server)),
      history_(server.system, "ghost.timelines",
               server.standby_role.value_or(StandbyRole{}).script_history),
      remains_(server.system, "ghost.broken records"),
      padding_(server.system, "ghost.padding") {
  server.system.on<RecordReserved>([this](const RecordReserved& event) {
    if (&event.server == &server_) records_.edit().push_back(event.record);
  });
  server.system.on<WalResumed>([this](const WalResumed& event) {
    if (&event.server == &server_) forget_what_was_lost(event);
  });
}

void InsertedWal::forget_what_was_lost(const WalResumed& resumed) {
  const Lsn redone = resumed.redone;
  if (server_.standby_role) {
    std::vector<TimedPosition>& forks = history_.edit().forks;
    std::erase_if(forks, [&](const TimedPosition& fork) { return fork.lsn >= redone; });
    if (history_.get().newest() != resumed.tli) forks.push_back({redone, resumed.tli});
  }
  std::erase_if(records_.edit(), [&](const XLogRecord& r) { return r.inserted_at >= redone; });
  std::erase_if(remains_.edit(), [&](const WalImage& part) { return part.start() >= redone; });
  if (resumed.EndOfLog > redone) {
    remains_.edit().push_back(image_of_files(server_, redone, resumed.EndOfLog, resumed.tli));
  }
  keep_padding(redone);
}

void InsertedWal::keep_padding(Lsn redone) {
  const XLogRecord* last = last_record_before(redone);
  if (last == nullptr || last->kind != RecordKind::SWITCH) return;
  std::erase_if(padding_.edit(), [&](const WalImage& part) { return part.end() >= redone; });
  const Lsn start = end_of(server_.config.geometry, *last);
  if (start < redone) padding_.edit().push_back(image_of_files(server_, start, redone));
}

void InsertedWal::add_remains(Page& page, Lsn pageaddr) const {
  if (!server_.crash_plan) return;
  for (const WalImage& part : remains_.get()) {
    if (part.end() == pageaddr) page.header.xlp_info |= XLP_FIRST_IS_OVERWRITE_CONTRECORD;
    lay_over(page, pageaddr, part);
  }
}

const XLogRecord* InsertedWal::last_record_before(Lsn end) const {
  const Geometry& geometry = server_.config.geometry;
  const std::vector<XLogRecord>& records = records_.get();
  const auto after = std::partition_point(records.begin(), records.end(), [&](const XLogRecord& r) {
    return end_of(geometry, r) <= end;
  });
  return after == records.begin() ? nullptr : &*std::prev(after);
}

const XLogRecord* InsertedWal::first_record_from(Lsn lsn) const {
  const std::vector<XLogRecord>& records = records_.get();
  const auto found = std::partition_point(records.begin(), records.end(),
                                          [&](const XLogRecord& r) { return r.inserted_at < lsn; });
  return found != records.end() ? &*found : nullptr;
}

const XLogRecord* InsertedWal::record_at(Lsn lsn) const {
  const XLogRecord* found = first_record_from(lsn);
  return found != nullptr && found->inserted_at == lsn ? found : nullptr;
}

Lsn InsertedWal::without_padding(Lsn start, Lsn end) const {
  const Geometry& geometry = server_.config.geometry;
  const XLogRecord* last = last_record_before(end);
  if (last == nullptr || last->kind != RecordKind::SWITCH) return end;
  const Lsn padding = end_of(geometry, *last);
  if (geometry.XLByteToPrevSeg(padding) != geometry.XLByteToSeg(start)) return end;
  return std::max(start, padding);
}

Lsn InsertedWal::end_of_timeline(TimeLine tli) const {
  if (!server_.standby_role) return {};
  const std::vector<TimedPosition>& forks = history_.get().forks;
  const auto later = std::ranges::upper_bound(forks, tli, {}, &TimedPosition::tli);
  return later != forks.end() ? later->lsn : Lsn{};
}

Page InsertedWal::page(Lsn pageaddr) const {
  const Geometry& geometry = server_.config.geometry;
  const std::vector<XLogRecord>& records = records_.get();
  const BytePos page_begin = geometry.XLogRecPtrToBytePos(pageaddr);
  const BytePos page_end = geometry.XLogRecPtrToBytePos(pageaddr.page_end());
  const auto begin_of = [&](const XLogRecord& r) {
    return geometry.XLogRecPtrToBytePos(r.inserted_at);
  };

  // A page keeps the timeline on which it was begun.
  Page page{{.xlp_magic = XLOG_PAGE_MAGIC,
             .xlp_tli = server_.standby_role ? history_.get().tliOfPointInHistory(pageaddr)
                                             : kFirstTimeLine,
             .xlp_pageaddr = pageaddr}};
  if (pageaddr.value % geometry.wal_segment_size == 0) page.header.xlp_info = XLP_LONG_HEADER;
  auto record = std::partition_point(records.begin(), records.end(), [&](const XLogRecord& r) {
    return begin_of(r) + r.xl_tot_len <= page_begin;
  });
  for (; record != records.end() && begin_of(*record) < page_end; ++record) {
    const BytePos begin = std::max(begin_of(*record), page_begin);
    const BytePos end = std::min(begin_of(*record) + record->xl_tot_len, page_end);
    const Size from = begin - begin_of(*record);
    if (from > 0) {
      page.header.xlp_info |= XLP_FIRST_IS_CONTRECORD;
      page.header.xlp_rem_len = record->xl_tot_len - from;
    }
    page.pieces.push_back(
        {.offset = static_cast<std::uint16_t>(page.header.size() + (begin - page_begin)),
         .length = static_cast<std::uint16_t>(end - begin),
         .from = static_cast<std::uint32_t>(from),
         .record = *record});
  }
  add_remains(page, pageaddr);
  // Only the padding after a switch has no record on it, and that has no header either.
  if (page.pieces.empty()) page = {};
  if (!server_.crash_plan) return page;
  for (const WalImage& part : padding_.get()) lay_over(page, pageaddr, part);
  return page;
}

}  // namespace walsim::properties
