// access/transam/xlogreader.c: putting records together from pages.
#include <fmt/core.h>

#include <algorithm>

#include "model/reader/xlogreader.hpp"
#include "model/server/events.hpp"

namespace walsim::model {
namespace {

// A record, as far as it has been read. Its lengths come from the pages alone.
struct Assembly {
  Lsn RecPtr;
  XLogRecord record{};  // all zeros if the page has none here
  Size gotlen = 0;
  bool intact = true;  // stands for the CRC: every byte so far is this record's, in its place
  Lsn end{};

  [[nodiscard]] auto fields() const { return std::tie(RecPtr, record, gotlen, intact, end); }
};

bool report_invalid_record(XLogReaderState& state, std::string_view format, Lsn RecPtr,
                           const std::string& first = {}, const std::string& second = {}) {
  state.errormsg =
      fmt::format(fmt::runtime(format), state.me.config.lsn_text(RecPtr), first, second);
  return false;
}

XLogPageHeader header_of(const XLogReaderState& state, Lsn pageptr) {
  return state.readBuf.look([&](const WalImage& image) { return image.page(pageptr).header; });
}

std::optional<Piece> piece_at(const XLogReaderState& state, Lsn lsn) {
  return state.readBuf.look([&](const WalImage& image) -> std::optional<Piece> {
    const Piece* piece = image.page(lsn).piece_at(lsn.page_offset());
    if (piece == nullptr) return std::nullopt;
    return *piece;
  });
}

// memcpy() of the next `len` bytes from readBuf.
void gather(const XLogReaderState& state, Assembly& assembly, Lsn from, Size len) {
  const Piece expected = make_piece(assembly.record, assembly.gotlen, len, from.page_offset());
  assembly.intact = assembly.intact && piece_at(state, from) == expected;
  assembly.gotlen += len;
  assembly.end = from + MAXALIGN(len);
}

bool valid_length(XLogReaderState& state, const Assembly& assembly) {
  if (assembly.record.xl_tot_len >= SizeOfXLogRecord) return true;
  return report_invalid_record(state, "invalid record length at {0}: expected at least 24, got {1}",
                               assembly.RecPtr, std::to_string(assembly.record.xl_tot_len));
}

// The prev-link is what tells a record from an intact one that a recycled file still holds.
SIM_FUNCTION(bool, ValidXLogRecordHeader, XLogReaderState& state, const Assembly& assembly) {
  if (!state.me.config.check_prev_link) return true;
  const Lsn xl_prev = assembly.record.xl_prev;
  const bool randAccess = state.DecodeRecPtr == Lsn{};
  if (randAccess ? xl_prev < assembly.RecPtr : state.DecodeRecPtr == xl_prev) return true;
  return report_invalid_record(state, "record with incorrect prev-link {1} at {0}", assembly.RecPtr,
                               state.me.config.lsn_text(xl_prev));
}

// Finds where the record starts, and how long it is.
std::optional<Assembly> read_start(XLogReaderState& state, Lsn RecPtr) {
  const Lsn page = RecPtr.page_start();
  if (!ReadPageInternal(state, page, std::min(RecPtr - page + SizeOfXLogRecord, XLOG_BLCKSZ))) {
    return std::nullopt;
  }

  const XLogPageHeader header = header_of(state, page);
  if (RecPtr == page) RecPtr += header.size();
  if (header.has(XLP_FIRST_IS_CONTRECORD) && RecPtr == page + header.size()) {
    report_invalid_record(state, "contrecord is requested by {0}", RecPtr);
    return std::nullopt;
  }

  // In the middle of some other record the header is rubbish, which the CRC then shows.
  const Assembly assembly{RecPtr, piece_at(state, RecPtr).value_or(Piece{}).record};
  if (!valid_length(state, assembly)) return std::nullopt;
  const bool gotheader = page.page_end() - RecPtr >= SizeOfXLogRecord;
  if (gotheader && !ValidXLogRecordHeader(state, assembly)) return std::nullopt;
  return assembly;
}

// The header of the next page is in readBuf.
bool read_continuation(XLogReaderState& state, Assembly& assembly) {
  const Lsn page = assembly.end;
  const XLogPageHeader header = header_of(state, page);
  const Size missing = assembly.record.xl_tot_len - assembly.gotlen;
  if (!header.has(XLP_FIRST_IS_CONTRECORD)) {
    return report_invalid_record(state, "there is no contrecord flag at {0}", assembly.RecPtr);
  }
  if (header.xlp_rem_len != missing) {
    return report_invalid_record(state, "invalid contrecord length {1} (expected {2}) at {0}",
                                 assembly.RecPtr, std::to_string(header.xlp_rem_len),
                                 std::to_string(missing));
  }

  const Size len = std::min(missing, XLOG_BLCKSZ - header.size());
  if (!ReadPageInternal(state, page, std::min(missing + SizeOfXLogShortPHD, XLOG_BLCKSZ)) ||
      !ReadPageInternal(state, page, header.size() + len)) {
    return false;
  }
  const bool gotheader = assembly.gotlen >= SizeOfXLogRecord;
  gather(state, assembly, page + header.size(), len);
  return gotheader || ValidXLogRecordHeader(state, assembly);
}

// Reads as much of the record at `start` as lies on its first page.
std::optional<Assembly> read_first_page(XLogReaderState& state, Lsn start) {
  std::optional<Assembly> assembly = read_start(state, start);
  if (!assembly) return std::nullopt;

  sim::at("first page", assembly);
  const Lsn RecPtr = assembly->RecPtr;
  const Size total_len = assembly->record.xl_tot_len;
  const Size len = RecPtr.page_end() - RecPtr;
  if (total_len <= len &&
      !ReadPageInternal(state, RecPtr.page_start(), RecPtr.page_offset() + total_len)) {
    return std::nullopt;
  }
  gather(state, *assembly, RecPtr, std::min(len, total_len));
  return assembly;
}

// Tells recovery where to resume writing. `targetPagePtr` is the last page that was wanted.
std::nullopt_t give_up(XLogReaderState& state, Lsn RecPtr, Lsn targetPagePtr) {
  if (targetPagePtr > RecPtr) {
    state.abortedRecPtr = RecPtr;
    state.missingContrecPtr = targetPagePtr;
  }
  return std::nullopt;
}

SIM_FUNCTION(std::optional<Assembly>, XLogDecodeNextRecord, XLogReaderState& state) {
  const auto start_at = [&](Lsn start) {
    return sim::scope([&] { return read_first_page(state, start); });
  };
  std::optional<Assembly> assembly = start_at(state.NextRecPtr.get());
  while (assembly && assembly->gotlen < assembly->record.xl_tot_len) {
    sim::at("next page", assembly);
    const Lsn RecPtr = assembly->RecPtr;
    const Lsn page = assembly->end;
    if (!ReadPageInternal(state, page, SizeOfXLogShortPHD)) return give_up(state, RecPtr, page);
    if (header_of(state, page).has(XLP_FIRST_IS_OVERWRITE_CONTRECORD)) {
      sim::note("overwritten", [&] {
        return "drops the record at " + to_string(RecPtr) + ", which a crash broke";
      });
      assembly = start_at(page);
    } else if (!read_continuation(state, *assembly)) {
      return give_up(state, RecPtr, page);
    }
  }
  if (!assembly || assembly->intact) return assembly;
  report_invalid_record(state, "incorrect resource manager data checksum in record at {0}",
                        assembly->RecPtr);
  return give_up(state, assembly->RecPtr, (assembly->end - 1).page_start());
}

}  // namespace

void XLogBeginRead(XLogReaderState& state, Lsn RecPtr) {
  state.NextRecPtr = RecPtr;
  state.DecodeRecPtr = Lsn{};
}

SIM_FUNCTION(std::optional<XLogRecord>, XLogReadRecord, XLogReaderState& state) {
  if (state.errormsg != std::string()) state.errormsg = std::string();
  if (state.abortedRecPtr != Lsn{}) {
    state.abortedRecPtr = Lsn{};
    state.missingContrecPtr = Lsn{};
  }
  const std::optional<Assembly> found = XLogDecodeNextRecord(state);
  if (!found) {
    XLogReaderInvalReadState(state);
    return std::nullopt;
  }

  // The padding after a switch is never read.
  const bool is_switch = found->record.kind == RecordKind::SWITCH;
  state.DecodeRecPtr = found->RecPtr;
  state.NextRecPtr = is_switch ? state.me.geometry.round_up_to_segment(found->end) : found->end;
  sim::report(RecordAccepted{state.me, found->RecPtr, found->record});
  return found->record;
}

Lsn first_suspect(const XLogReaderState& state) {
  const Lsn page = state.readBuf.peek().start();
  const XLogPageHeader& header = state.readBuf.peek().page(page).header;
  const bool in_place = header.xlp_magic == XLOG_PAGE_MAGIC && header.xlp_pageaddr == page;
  return in_place ? state.NextRecPtr.peek() : page;
}

}  // namespace walsim::model
