// access/transam/xlogreader.c: the reader's state, and its three layers.
#pragma once

#include <optional>
#include <string>

#include "model/server/backend.hpp"
#include "model/xlog/ring.hpp"

namespace walsim::model {

struct XLogReaderState;

// Fills readBuf from the start of the page. Returns how many bytes, or nothing if not `reqLen`.
using XLogPageReadCB =
    sim::Function<std::optional<Size>(XLogReaderState& state, Lsn targetPagePtr, Size reqLen)>;

// Sets ws_file, and returns the timeline whose file it opened.
using WALSegmentOpenCB =
    sim::Function<TimeLine(XLogReaderState& state, SegNo nextSegNo, TimeLine tli)>;

struct XLogReaderRoutine {
  const XLogPageReadCB* page_read;
  const WALSegmentOpenCB* segment_open;
};

struct XLogReaderState {
  XLogReaderState(Backend& backend, XLogReaderRoutine callbacks)
      : me(backend), routine(callbacks), read_path(me.config.read_path) {}

  Backend& me;
  XLogReaderRoutine routine;
  const ReadPath* read_path;  // set before the first step, if at all

  // WALRead() takes ws_segno for the segment of ws_file, ReadPageInternal() for that of readBuf.
  struct {
    FileVariable ws_file{"ws_file"};
    sim::Private<SegNo> ws_segno{"ws_segno"};
    sim::Private<TimeLine> ws_tli{"ws_tli"};
  } seg;

  Buffer readBuf{"readBuf"};
  sim::Private<Size> segoff{"segoff"};
  sim::Private<Size> readLen{"readLen"};
  sim::Private<Lsn> latestPagePtr{"latestPagePtr"};
  sim::Private<TimeLine> latestPageTLI{"latestPageTLI"};

  sim::Private<Lsn> DecodeRecPtr{"DecodeRecPtr"};  // the last record's start; invalid after a seek
  sim::Private<Lsn> NextRecPtr{"NextRecPtr"};
  sim::Private<std::string> errormsg{"errormsg"};

  // After a failure inside a record that spans pages: its start, and the page at which it broke.
  sim::Private<Lsn> abortedRecPtr{"abortedRecPtr"};
  sim::Private<Lsn> missingContrecPtr{"missingContrecPtr"};
};

// Records (record_loop.cpp).

void XLogBeginRead(XLogReaderState& state, Lsn RecPtr);

// Nothing at the end of WAL, or at invalid WAL, which sets errormsg.
extern const sim::Function<std::optional<XLogRecord>(XLogReaderState& state)> XLogReadRecord;

// After it has failed: the page whose header is bad, or else the start of the record, since any of
// the record's pages may be to blame.
Lsn first_suspect(const XLogReaderState& state);

// Pages (read_page.cpp).

// Puts at least `reqLen` bytes of a page with a valid header in readBuf.
extern const sim::Function<bool(XLogReaderState& state, Lsn pageptr, Size reqLen)> ReadPageInternal;

// Forgets the cached page. The file stays open.
void XLogReaderInvalReadState(XLogReaderState& state);

// Files (wal_read.cpp).

// Goes by ws_segno and ws_tli alone: it never checks which file ws_file really is.
extern const sim::Function<void(XLogReaderState& state, Buffer& buf, Lsn startptr, Size count,
                                TimeLine tli)>
    WALRead;

void segment_close(XLogReaderState& state);

// For segment_open callbacks. `directory` goes before the name in an error message.
void open_segment(XLogReaderState& state, SegNo segno, TimeLine tli, std::string_view directory);

}  // namespace walsim::model
