#include "real/judges/written_wal.hpp"

#include <algorithm>
#include <utility>

namespace walsim::real {

// A record's header has its length, and later its kind and resource manager.
bool ends_with_switch_record(std::string_view wal) {
  using namespace std::string_view_literals;
  constexpr std::size_t kInfoAt = 16;
  if (wal.size() < model::SizeOfXLogRecord) return false;
  const std::string_view header = wal.substr(wal.size() - model::SizeOfXLogRecord);
  return header.starts_with("\x18\0\0\0"sv) && header.substr(kInfoAt).starts_with("\x40\0"sv);
}

void WrittenWal::write(Lsn start, std::string_view bytes) {
  auto& [all, syncs, is_dirty, is_replaced] = segments_[geometry_.XLByteToSeg(start)];
  is_dirty = true;
  const Size offset = geometry_.XLogSegmentOffset(start);
  if (std::exchange(is_replaced, false))
    all.resize(offset + ((start + bytes.size() - 1).page_end() - start));
  if (all.size() < offset + bytes.size()) all.resize(offset + bytes.size());
  bytes.copy(&all[offset], bytes.size());
  end_ = start + bytes.size();
  synced_end_ = std::min(synced_end_, end_);
  hash_ = sim::mix_bytes(sim::mix(hash_, start), bytes.data(), bytes.size());
}

void WrittenWal::replace(SegNo segno, sim::FunctionRef<std::string()> file) {
  const auto found = segments_.find(segno);
  if (found != segments_.end()) found->second = {file(), found->second.syncs, true, true};
}

bool WrittenWal::sync(SegNo segno, sim::Duration now) {
  const auto found = segments_.find(segno);
  if (found == segments_.end() || !std::exchange(found->second.is_dirty, false)) return false;
  auto& [bytes, syncs, is_dirty, is_replaced] = found->second;
  const Size last_page = bytes.size() - std::min<Size>(bytes.size(), model::XLOG_BLCKSZ);
  const Size filled =
      last_page + (std::string_view(bytes).substr(last_page).find_last_not_of('\0') + 1);
  syncs.push_back({now, filled, bytes.size()});
  synced_end_ = std::max(synced_end_, geometry_.segment_start(segno) + bytes.size());
  return true;
}

template <class Take>
std::optional<Lsn> WrittenWal::find_by_segment(Lsn start, std::string_view bytes,
                                               const Take& take) const {
  static const Segment nothing;
  while (!bytes.empty()) {
    const Size offset = geometry_.XLogSegmentOffset(start);
    const std::string_view part = bytes.substr(0, geometry_.wal_segment_size - offset);
    const auto found = segments_.find(geometry_.XLByteToSeg(start));
    const Size within = take(found != segments_.end() ? found->second : nothing, offset, part);
    if (within < part.size()) return start + within;
    start += part.size();
    bytes.remove_prefix(part.size());
  }
  return std::nullopt;
}

std::string WrittenWal::read(Lsn start, Size count) const {
  std::string bytes(count, '\0');
  find_by_segment(start, bytes, [&](const Segment& segment, Size offset, std::string_view part) {
    if (offset < segment.bytes.size())
      segment.bytes.copy(bytes.data() + (part.data() - bytes.data()), part.size(), offset);
    return part.size();
  });
  return bytes;
}

std::optional<Lsn> WrittenWal::first_difference(Lsn start, std::string_view bytes) const {
  return find_by_segment(
      start, bytes, [](const Segment& segment, Size offset, std::string_view part) {
        const std::string_view written =
            std::string_view(segment.bytes).substr(std::min(offset, segment.bytes.size()));
        if (written.starts_with(part)) return part.size();
        return static_cast<Size>(std::ranges::mismatch(part, written).in1 - part.begin());
      });
}

std::optional<Lsn> WrittenWal::first_unsynced(Lsn start, std::string_view bytes,
                                              sim::Duration when) const {
  return find_by_segment(
      start, bytes, [&](const Segment& segment, Size offset, std::string_view part) -> Size {
        const auto later = std::ranges::upper_bound(segment.syncs, when, {}, &Sync::time);
        if (later == segment.syncs.begin()) return 0;
        const auto beyond = [&](Size limit) { return limit - std::min(limit, offset); };
        const Sync& last = *std::prev(later);
        return std::min(part.find_first_not_of('\0', beyond(last.filled)), beyond(last.written));
      });
}

void WrittenWal::forget_before(SegNo segno) {
  segments_.erase(segments_.begin(), segments_.lower_bound(segno));
}

}  // namespace walsim::real
