// Positions in the log: access/xlogdefs.h and the arithmetic of access/xlog_internal.h.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "sim/base/structure.hpp"

namespace walsim::model {

using Size = std::uint64_t;

inline constexpr Size XLOG_BLCKSZ = 8192;
inline constexpr Size SizeOfXLogShortPHD = 24;
inline constexpr Size SizeOfXLogLongPHD = 40;
inline constexpr Size SizeOfXLogRecord = 24;

constexpr Size MAXALIGN(Size size) { return (size + 7) & ~Size{7}; }

// XLogRecPtr: a byte offset in the log, page headers included. Lsn{} is invalid.
struct Lsn {
  std::uint64_t value = 0;

  auto operator<=>(const Lsn&) const = default;
  constexpr Lsn operator+(Size bytes) const { return {value + bytes}; }
  constexpr Lsn operator-(Size bytes) const { return {value - bytes}; }
  constexpr Size operator-(Lsn earlier) const { return value - earlier.value; }
  constexpr Lsn& operator+=(Size bytes) { return *this = *this + bytes; }

  [[nodiscard]] constexpr bool valid() const { return value != 0; }
  [[nodiscard]] constexpr Size page_number() const { return value / XLOG_BLCKSZ; }
  [[nodiscard]] constexpr Size page_offset() const { return value % XLOG_BLCKSZ; }
  [[nodiscard]] constexpr Lsn page_start() const { return *this - page_offset(); }
  [[nodiscard]] constexpr Lsn page_end() const { return page_start() + XLOG_BLCKSZ; }
};

// A "usable byte position": an offset in the log that leaves page headers out.
struct BytePos {
  std::uint64_t value = 0;

  auto operator<=>(const BytePos&) const = default;
  constexpr BytePos operator+(Size bytes) const { return {value + bytes}; }
  constexpr Size operator-(BytePos earlier) const { return value - earlier.value; }
};

// XLogSegNo. The log begins in segment 1, and SegNo{} means none.
struct SegNo {
  std::uint64_t value = 0;

  auto operator<=>(const SegNo&) const = default;
  constexpr SegNo operator+(Size segments) const { return {value + segments}; }
  constexpr SegNo operator-(Size segments) const { return {value - segments}; }
};

// TimeLineID. TimeLine{} means none.
struct TimeLine {
  std::uint32_t value = 0;

  auto operator<=>(const TimeLine&) const = default;
};

// The name of a segment's file: the timeline, then the segment number in two parts.
struct WalFileName {
  TimeLine tli;
  std::uint32_t log = 0;
  std::uint32_t seg = 0;

  auto operator<=>(const WalFileName&) const = default;
};

std::string to_string(Lsn lsn);  // as 0/2000028
std::string to_string(BytePos position);
std::string to_string(SegNo segno);
std::string to_string(TimeLine tli);
std::string to_string(const WalFileName& name);

// The reverse. Nothing for any other text.
std::optional<Lsn> parse_lsn(std::string_view text);
std::optional<WalFileName> parse_file_name(std::string_view text);

sim::Structure to_structure(Lsn lsn);
sim::Structure to_structure(BytePos position);
sim::Structure to_structure(SegNo segno);
sim::Structure to_structure(TimeLine tli);
sim::Structure to_structure(const WalFileName& name);
WalFileName file_name_from(const sim::Structure& data);

// Everything that depends on wal_segment_size, which here is any whole number of pages.
struct Geometry {
  Size wal_segment_size = 0;

  [[nodiscard]] SegNo XLByteToSeg(Lsn lsn) const { return {lsn.value / wal_segment_size}; }
  [[nodiscard]] SegNo XLByteToPrevSeg(Lsn lsn) const { return XLByteToSeg(lsn - 1); }
  [[nodiscard]] Size XLogSegmentOffset(Lsn lsn) const { return lsn.value % wal_segment_size; }
  [[nodiscard]] Lsn segment_start(SegNo segno) const { return {segno.value * wal_segment_size}; }

  // Which page of its segment's file holds `lsn`.
  [[nodiscard]] Size block_in_segment(Lsn lsn) const {
    return XLogSegmentOffset(lsn) / XLOG_BLCKSZ;
  }

  // `lsn` itself if it is on a segment's edge, else the next edge.
  [[nodiscard]] Lsn round_up_to_segment(Lsn lsn) const {
    return segment_start(XLByteToPrevSeg(lsn) + 1);
  }

  [[nodiscard]] Lsn round_down_to_segment(Lsn lsn) const { return lsn - XLogSegmentOffset(lsn); }

  // The size of the header of the page that holds `lsn`.
  [[nodiscard]] Size page_header_size(Lsn lsn) const {
    return XLogSegmentOffset(lsn) < XLOG_BLCKSZ ? SizeOfXLogLongPHD : SizeOfXLogShortPHD;
  }

  // At a page's edge, a record's start lies after the header and a record's end before it.
  [[nodiscard]] Lsn XLogBytePosToRecPtr(BytePos bytepos) const;
  [[nodiscard]] Lsn XLogBytePosToEndRecPtr(BytePos bytepos) const;
  [[nodiscard]] BytePos XLogRecPtrToBytePos(Lsn ptr) const;

  [[nodiscard]] WalFileName XLogFileName(TimeLine tli, SegNo segno) const;
  [[nodiscard]] SegNo XLogFromFileName(const WalFileName& name) const;
};

}  // namespace walsim::model
