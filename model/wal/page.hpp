// What WAL consists of. A page is not 8 kB of bytes but a header and the pieces of records that lie
// on it; everything else on it is zero.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/wal/lsn.hpp"

namespace walsim::model {

inline constexpr std::uint16_t XLOG_PAGE_MAGIC = 0xD118;
inline constexpr std::uint16_t XLP_FIRST_IS_CONTRECORD = 1;
inline constexpr std::uint16_t XLP_LONG_HEADER = 2;
inline constexpr std::uint16_t XLP_FIRST_IS_OVERWRITE_CONTRECORD = 8;

// Stands for xl_rmid and xl_info.
enum class RecordKind : std::uint16_t {
  MESSAGE,
  COMMIT,
  SWITCH,
  CHECKPOINT_REDO,
  RUNNING_XACTS,
  CHECKPOINT_ONLINE,
  CHECKPOINT_SHUTDOWN,
  PARAMETER_CHANGE,
  OVERWRITE_CONTRECORD,
  END_OF_RECOVERY,
  HEAP_DELETE,
  FPI_FOR_HINT,
};

// Two records are equal exactly when their bytes would be. That stands in for the CRC.
struct XLogRecord {
  Lsn inserted_at{};  // part of the content; a reader never goes by it
  Lsn xl_prev{};
  std::uint32_t xl_tot_len = 0;
  RecordKind kind = RecordKind::MESSAGE;
  std::uint16_t payload = 0;  // as below, or else tells it from a record that a crash lost there

  bool operator==(const XLogRecord&) const = default;
};

// The payload of an END_OF_RECOVERY record.
struct xl_end_of_recovery {
  static xl_end_of_recovery of(const XLogRecord& record);
  [[nodiscard]] std::uint16_t payload() const;

  TimeLine ThisTimeLineID;
  TimeLine PrevTimeLineID;
};

// The payload of an OVERWRITE_CONTRECORD record: as much of the broken record's LSN as fits.
std::uint16_t xl_overwrite_contrecord(Lsn overwritten_lsn);

// The bytes [from, from + length) of a record, lying at `offset` in a page.
struct Piece {
  std::uint16_t offset = 0;
  std::uint16_t length = 0;
  std::uint32_t from = 0;
  XLogRecord record;

  bool operator==(const Piece&) const = default;
  [[nodiscard]] Size end() const { return Size{offset} + length; }
};

Piece make_piece(const XLogRecord& record, Size from, Size length, Size offset);

struct XLogPageHeader {
  std::uint16_t xlp_magic = 0;
  std::uint16_t xlp_info = 0;
  TimeLine xlp_tli{};
  Lsn xlp_pageaddr{};
  Size xlp_rem_len = 0;

  bool operator==(const XLogPageHeader&) const = default;
  [[nodiscard]] bool has(std::uint16_t flag) const { return (xlp_info & flag) != 0; }
  [[nodiscard]] Size size() const {
    return has(XLP_LONG_HEADER) ? SizeOfXLogLongPHD : SizeOfXLogShortPHD;
  }
};

// One page of WAL, in the ring, a file or a private copy. Page{} is all zeros.
struct Page {
  XLogPageHeader header{};
  std::vector<Piece> pieces{};  // in order, and never two where one would do

  // An empty page with its header filled in.
  static Page initialized(const Geometry& geometry, Lsn pageaddr, TimeLine tli);

  // Marks the page as continuing a record of which `rem_len` bytes are still to come.
  void continue_record(Size rem_len);

  // Overwrites whatever lay under the piece.
  void write(const Piece& piece);

  // memcpy() of the bytes [begin, end). The header goes with byte 0.
  void copy_from(const Page& source, Size begin, Size end);

  // The piece that covers the byte at `offset`, or null if that byte is zero.
  [[nodiscard]] const Piece* piece_at(Size offset) const;

  bool operator==(const Page&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(header, pieces); }
};

// A private copy of the WAL in [start, end): a reader's page buffer, or a message.
class WalImage {
 public:
  WalImage() = default;
  explicit WalImage(Lsn start) : start_(start), end_(start) {}

  // Copies `count` bytes, all on one page, to position `at`. The image then ends after them.
  void put(Lsn at, Size count, const Page& source);

  [[nodiscard]] Lsn start() const { return start_; }
  [[nodiscard]] Lsn end() const { return end_; }
  [[nodiscard]] const Page& page(Lsn lsn) const;  // zeros outside the image

  bool operator==(const WalImage&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(start_, end_, pages_); }

 private:
  Lsn start_;
  Lsn end_;
  std::vector<Page> pages_;
};

std::string_view to_string(RecordKind kind);
std::string to_string(const XLogRecord& record);
std::string to_string(const Page& page);
std::string to_string(const WalImage& image);

// Keeps what the text says: the header's address, and where the records lie. Of many records, it
// keeps only their number and their end.
sim::Structure to_structure(const Page& page);

// A page with that much and no more. In a `crowded` one the pieces mean nothing singly.
struct PageOutline {
  Page page;
  bool crowded = false;
};
PageOutline outline_from(const sim::Structure& data);

}  // namespace walsim::model
