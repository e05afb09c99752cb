#include "model/wal/page.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace walsim::model {
namespace {

using Pieces = std::vector<Piece>;
using sim::Structure;

constexpr std::size_t kMostPiecesShown = 4;

Piece clip(const Piece& piece, Size begin, Size end) {
  begin = std::max<Size>(begin, piece.offset);
  end = std::min(end, piece.end());
  return make_piece(piece.record, piece.from + (begin - piece.offset), end - begin, begin);
}

Pieces::const_iterator first_ending_after(const Pieces& pieces, Size offset) {
  return std::partition_point(pieces.begin(), pieces.end(),
                              [&](const Piece& piece) { return piece.end() <= offset; });
}

void append(Pieces& pieces, const Piece& next) {
  if (!pieces.empty()) {
    Piece& last = pieces.back();
    if (last.end() == next.offset && last.from + last.length == next.from &&
        last.record == next.record) {
      last = make_piece(last.record, last.from, Size{last.length} + next.length, last.offset);
      return;
    }
  }
  pieces.push_back(next);
}

void append_range(Pieces& pieces, const Pieces& source, Size begin, Size end) {
  if (begin >= end) return;
  for (auto piece = first_ending_after(source, begin); piece != source.end() && piece->offset < end;
       ++piece) {
    append(pieces, clip(*piece, begin, end));
  }
}

void overwrite(Pieces& pieces, const Pieces& source, Size begin, Size end) {
  Pieces after;
  append_range(after, pieces, end, XLOG_BLCKSZ);
  while (!pieces.empty() && pieces.back().offset >= begin) pieces.pop_back();
  if (!pieces.empty()) pieces.back() = clip(pieces.back(), 0, begin);
  append_range(pieces, source, begin, end);
  append_range(pieces, after, end, XLOG_BLCKSZ);
}

}  // namespace

xl_end_of_recovery xl_end_of_recovery::of(const XLogRecord& record) {
  return {{record.payload % 256U}, {record.payload / 256U}};
}

std::uint16_t xl_end_of_recovery::payload() const {
  return static_cast<std::uint16_t>(ThisTimeLineID.value + 256 * PrevTimeLineID.value);
}

std::uint16_t xl_overwrite_contrecord(Lsn overwritten_lsn) {
  return static_cast<std::uint16_t>(overwritten_lsn.value / MAXALIGN(1) % UINT16_MAX + 1);
}

Piece make_piece(const XLogRecord& record, Size from, Size length, Size offset) {
  return {static_cast<std::uint16_t>(offset), static_cast<std::uint16_t>(length),
          static_cast<std::uint32_t>(from), record};
}

Page Page::initialized(const Geometry& geometry, Lsn pageaddr, TimeLine tli) {
  const bool first = geometry.XLogSegmentOffset(pageaddr) == 0;
  return {{XLOG_PAGE_MAGIC, first ? XLP_LONG_HEADER : std::uint16_t{0}, tli, pageaddr}};
}

void Page::continue_record(Size rem_len) {
  header.xlp_rem_len = rem_len;
  header.xlp_info |= XLP_FIRST_IS_CONTRECORD;
}

void Page::write(const Piece& piece) {
  if (pieces.empty() || pieces.back().end() <= piece.offset) {
    append(pieces, piece);
  } else {
    overwrite(pieces, {piece}, piece.offset, piece.end());
  }
}

void Page::copy_from(const Page& source, Size begin, Size end) {
  if (begin == 0) header = source.header;
  pieces.reserve(source.pieces.size());
  overwrite(pieces, source.pieces, begin, end);
}

const Piece* Page::piece_at(Size offset) const {
  const auto piece = first_ending_after(pieces, offset);
  return piece != pieces.end() && piece->offset <= offset ? &*piece : nullptr;
}

void WalImage::put(Lsn at, Size count, const Page& source) {
  pages_.resize(at.page_number() - start_.page_number() + 1);
  pages_.back().copy_from(source, at.page_offset(), at.page_offset() + count);
  end_ = at + count;
}

const Page& WalImage::page(Lsn lsn) const {
  static const Page zeros;
  const Size number = lsn.page_number() - start_.page_number();
  return number < pages_.size() ? pages_[number] : zeros;
}

std::string_view to_string(RecordKind kind) {
  switch (kind) {
    case RecordKind::MESSAGE:
      return "MESSAGE";
    case RecordKind::COMMIT:
      return "COMMIT";
    case RecordKind::SWITCH:
      return "SWITCH";
    case RecordKind::CHECKPOINT_REDO:
      return "CHECKPOINT_REDO";
    case RecordKind::RUNNING_XACTS:
      return "RUNNING_XACTS";
    case RecordKind::CHECKPOINT_ONLINE:
      return "CHECKPOINT_ONLINE";
    case RecordKind::CHECKPOINT_SHUTDOWN:
      return "CHECKPOINT_SHUTDOWN";
    case RecordKind::PARAMETER_CHANGE:
      return "PARAMETER_CHANGE";
    case RecordKind::OVERWRITE_CONTRECORD:
      return "OVERWRITE_CONTRECORD";
    case RecordKind::END_OF_RECOVERY:
      return "END_OF_RECOVERY";
    case RecordKind::HEAP_DELETE:
      return "HEAP_DELETE";
    case RecordKind::FPI_FOR_HINT:
      return "FPI_FOR_HINT";
  }
  return "UNKNOWN";
}

std::string to_string(const XLogRecord& record) {
  return fmt::format("{} record {}", to_string(record.kind), to_string(record.inserted_at));
}

std::string to_string(const Page& page) {
  if (page == Page{}) return "zeros";
  std::string contents;
  if (page.pieces.size() > kMostPiecesShown) {
    contents =
        fmt::format("{} records up to byte {}", page.pieces.size(), page.pieces.back().end());
  } else {
    for (const Piece& piece : page.pieces) {
      contents += fmt::format("{}record {} at {}..{}", contents.empty() ? "" : ", ",
                              to_string(piece.record.inserted_at), piece.offset, piece.end());
    }
  }
  if (contents.empty()) contents = "empty";
  // A part of a page, as a walsender reads it, has no header.
  if (page.header.xlp_magic == 0) return contents;
  return fmt::format("page {} ({})", to_string(page.header.xlp_pageaddr), contents);
}

std::string to_string(const WalImage& image) {
  if (image.start() == image.end()) return "empty";
  const bool has_more = image.end() > image.start().page_end();
  return fmt::format("{} bytes for {}: {}{}", image.end() - image.start(), to_string(image.start()),
                     to_string(image.page(image.start())), has_more ? ", ..." : "");
}

Structure to_structure(const Page& page) {
  if (page == Page{}) return Structure::list({});
  std::optional<Lsn> address;
  if (page.header.xlp_magic != 0) address = page.header.xlp_pageaddr;
  if (page.pieces.size() > kMostPiecesShown) {
    return Structure::list({sim::structure_of(address), Structure(page.pieces.size()),
                            Structure(page.pieces.back().end())});
  }
  std::vector<Structure> pieces;
  for (const Piece& piece : page.pieces) {
    pieces.push_back(Structure::list(
        {to_structure(piece.record.inserted_at), Structure(piece.offset), Structure(piece.end())}));
  }
  return Structure::list({sim::structure_of(address), Structure::list(std::move(pieces))});
}

PageOutline outline_from(const Structure& data) {
  const auto bounded = [](const Structure& part) { return std::min(part.number(), XLOG_BLCKSZ); };
  Page page;
  if (!data[0].is_blank()) {
    page.header = {.xlp_magic = XLOG_PAGE_MAGIC, .xlp_pageaddr = {data[0].number()}};
  }
  const bool crowded = !data[1].is_list();
  if (crowded) page.pieces.assign(bounded(data[1]), make_piece({}, 0, bounded(data[2]), 0));
  for (const Structure& piece : data[1].parts()) {
    const Size end = bounded(piece[2]);
    const Size offset = std::min(piece[1].number(), end);
    page.pieces.push_back(
        make_piece({.inserted_at = {piece[0].number()}}, 0, end - offset, offset));
  }
  return {std::move(page), crowded};
}

}  // namespace walsim::model
