// LSN arithmetic, at any segment size.
#include "model/wal/lsn.hpp"

#include "properties/tests/generators.hpp"

namespace walsim::properties {
namespace {

using namespace model;

Geometry any_geometry() {
  const Size pages = any_between(0, 1) == 0 ? any_between(1, 9) : Size{1} << any_between(7, 17);
  return {pages * XLOG_BLCKSZ};
}

// Where a record may start: mostly next to the edge of a page, and often of a segment.
Lsn any_start(const Geometry& geometry) {
  const Lsn segment = geometry.segment_start({any_between(2, 1U << 20U)});
  const Lsn page = segment - XLOG_BLCKSZ + any_between(0, 2) * XLOG_BLCKSZ;
  const Size header = geometry.page_header_size(page);
  const Size depth = 8 * any_between(0, any_between(0, 3) == 0 ? 1000 : 2);
  return any_between(0, 1) == 0 ? page + header + depth : page.page_end() - 8 - depth;
}

// The reference: writes the bytes a page at a time, stepping over each header.
Lsn end_after_writing(const Geometry& geometry, Lsn at, Size bytes) {
  for (;;) {
    const Size room = at.page_end() - at;
    if (bytes <= room) return at + bytes;
    bytes -= room;
    at += room;
    at += at.value % geometry.wal_segment_size == 0 ? SizeOfXLogLongPHD : SizeOfXLogShortPHD;
  }
}

RC_GTEST_PROP(Lsn, BytePositionsRoundTrip, ()) {
  const Geometry geometry = any_geometry();
  const Lsn start = any_start(geometry);
  const BytePos position = geometry.XLogRecPtrToBytePos(start);
  RC_ASSERT(geometry.XLogBytePosToRecPtr(position).value == start.value);
  const Lsn end = geometry.XLogBytePosToEndRecPtr(position);
  RC_ASSERT(geometry.XLogRecPtrToBytePos(end).value == position.value);
}

RC_GTEST_PROP(Lsn, ARecordEndsWhereWritingItDoes, ()) {
  const Geometry geometry = any_geometry();
  const Lsn start = any_start(geometry);
  const Size bytes = any_between(0, 1) == 0 ? start.page_end() - start : 8 * any_between(1, 9000);
  const Lsn end = geometry.XLogBytePosToEndRecPtr(geometry.XLogRecPtrToBytePos(start) + bytes);
  RC_ASSERT(end.value == end_after_writing(geometry, start, bytes).value);
}

RC_GTEST_PROP(Lsn, ASegmentHoldsItsPositions, ()) {
  const Geometry geometry = any_geometry();
  const Lsn lsn = any_between(0, 1) == 0 ? any_start(geometry) : any_start(geometry).page_start();
  const Size offset = geometry.XLogSegmentOffset(lsn);
  RC_ASSERT(geometry.segment_start(geometry.XLByteToSeg(lsn)).value + offset == lsn.value);
  const Lsn edge = geometry.round_up_to_segment(lsn);
  RC_ASSERT(edge - lsn == (offset == 0 ? 0 : geometry.wal_segment_size - offset));
}

RC_GTEST_PROP(Lsn, FileNamesRoundTripAndSortAsTheirSegments, ()) {
  const Geometry geometry = any_geometry();
  const Size per_log = (Size{1} << 32U) / geometry.wal_segment_size;
  const Size log = any_between(1, 1000);
  const SegNo segno{log * per_log - any_between(0, 2)};
  const WalFileName name = geometry.XLogFileName({1}, segno);
  RC_ASSERT(geometry.XLogFromFileName(name).value == segno.value);
  RC_ASSERT(to_string(name) < to_string(geometry.XLogFileName({1}, segno + 1)));
}

}  // namespace
}  // namespace walsim::properties
