#include "model/wal/lsn.hpp"

#include <fmt/core.h>

#include <charconv>

namespace walsim::model {
namespace {

std::optional<std::uint32_t> parse_hex(std::string_view text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, 16);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

constexpr Size UsableBytesInPage = XLOG_BLCKSZ - SizeOfXLogShortPHD;
constexpr Size kLongHeaderExtra = SizeOfXLogLongPHD - SizeOfXLogShortPHD;

Size UsableBytesInSegment(const Geometry& geometry) {
  return geometry.wal_segment_size / XLOG_BLCKSZ * UsableBytesInPage - kLongHeaderExtra;
}

Size XLogSegmentsPerXLogId(const Geometry& geometry) {
  return (Size{1} << 32U) / geometry.wal_segment_size;
}

}  // namespace

std::string to_string(Lsn lsn) {
  return fmt::format("{:X}/{:X}", lsn.value >> 32U, static_cast<std::uint32_t>(lsn.value));
}

std::string to_string(BytePos position) { return std::to_string(position.value); }
std::string to_string(SegNo segno) { return std::to_string(segno.value); }
std::string to_string(TimeLine tli) { return std::to_string(tli.value); }

std::string to_string(const WalFileName& name) {
  return fmt::format("{:08X}{:08X}{:08X}", name.tli.value, name.log, name.seg);
}

Lsn Geometry::XLogBytePosToRecPtr(BytePos bytepos) const {
  const Size per_segment = UsableBytesInSegment(*this);
  // Counting the long header's extra bytes as used makes all pages alike.
  const Size used = bytepos.value % per_segment + kLongHeaderExtra;
  return segment_start({bytepos.value / per_segment}) + used / UsableBytesInPage * XLOG_BLCKSZ +
         SizeOfXLogShortPHD + used % UsableBytesInPage;
}

Lsn Geometry::XLogBytePosToEndRecPtr(BytePos bytepos) const {
  const Lsn start = XLogBytePosToRecPtr(bytepos);
  return start.page_offset() == page_header_size(start) ? start.page_start() : start;
}

BytePos Geometry::XLogRecPtrToBytePos(Lsn ptr) const {
  const Size offset = ptr.page_offset() == 0 ? page_header_size(ptr) : ptr.page_offset();
  return {XLByteToSeg(ptr).value * UsableBytesInSegment(*this) +
          block_in_segment(ptr) * UsableBytesInPage + offset - SizeOfXLogLongPHD};
}

WalFileName Geometry::XLogFileName(TimeLine tli, SegNo segno) const {
  const Size per_id = XLogSegmentsPerXLogId(*this);
  return {tli, static_cast<std::uint32_t>(segno.value / per_id),
          static_cast<std::uint32_t>(segno.value % per_id)};
}

SegNo Geometry::XLogFromFileName(const WalFileName& name) const {
  return {name.log * XLogSegmentsPerXLogId(*this) + name.seg};
}

sim::Structure to_structure(Lsn lsn) { return sim::Structure(lsn.value); }
sim::Structure to_structure(BytePos position) { return sim::Structure(position.value); }
sim::Structure to_structure(SegNo segno) { return sim::Structure(segno.value); }
sim::Structure to_structure(TimeLine tli) { return sim::Structure(tli.value); }

sim::Structure to_structure(const WalFileName& name) {
  return sim::Structure::list(
      {to_structure(name.tli), sim::Structure(name.log), sim::Structure(name.seg)});
}

WalFileName file_name_from(const sim::Structure& data) {
  const auto part = [&](std::size_t i) { return static_cast<std::uint32_t>(data[i].number()); };
  return {{part(0)}, part(1), part(2)};
}

std::optional<Lsn> parse_lsn(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const auto high = parse_hex(text.substr(0, slash));
  const auto low = parse_hex(text.substr(slash + 1));
  if (!high || !low) return std::nullopt;
  return Lsn{std::uint64_t{*high} << 32U | *low};
}

std::optional<WalFileName> parse_file_name(std::string_view text) {
  constexpr std::size_t kDigits = 8;
  if (text.size() != 3 * kDigits) return std::nullopt;
  const auto tli = parse_hex(text.substr(0, kDigits));
  const auto log = parse_hex(text.substr(kDigits, kDigits));
  const auto seg = parse_hex(text.substr(2 * kDigits));
  if (!tli || !log || !seg) return std::nullopt;
  return WalFileName{{*tli}, *log, *seg};
}

}  // namespace walsim::model
