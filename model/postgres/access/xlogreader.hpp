// access/transam/xlogreader.c and xlogutils.c: reading WAL, in records, pages and files.
#pragma once

#include <optional>
#include <string>

#include "model/postgres/access/xlog.hpp"

namespace walsim::model {

inline constexpr Size XLogRecordMaxSize = Size{1020} * 1024 * 1024;
inline constexpr Size MaxAllocSize = 0x3FFFFFFF;

struct XLogReaderState;

// Fills readBuf from the start of the page. Returns how many bytes, or nothing if not `reqLen`.
using XLogPageReadCB =
    sim::Function<std::optional<Size>(XLogReaderState& state, Lsn targetPagePtr, Size reqLen)>;

// Sets ws_file, and returns the timeline whose file it opened.
using WALSegmentOpenCB =
    sim::Function<TimeLine(XLogReaderState& state, SegNo nextSegNo, TimeLine tli)>;

// A reader's callbacks. They point to SIM_FUNCTIONs, so that a patch can replace those.
struct XLogReaderRoutine {
  const XLogPageReadCB* page_read;
  const WALSegmentOpenCB* segment_open;
};

// One reader, a local variable of its process. Its end does not close ws_file.
struct XLogReaderState {
  XLogReaderState(Backend& backend, XLogReaderRoutine callbacks)
      : me(backend), routine(callbacks) {}

  Backend& me;
  XLogReaderRoutine routine;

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
  sim::Private<Lsn> overwrittenRecPtr{"overwrittenRecPtr"};  // such a record, once it is skipped
};

// A record, as far as it has been read. Its lengths come from the pages alone.
struct DecodedXLogRecord {
  // memcpy() of the next `len` bytes from the reader's readBuf.
  void gather(const XLogReaderState& state, Lsn from, Size len);

  [[nodiscard]] auto fields() const { return std::tie(lsn, header, gotlen, intact, next_lsn); }

  Lsn lsn;
  XLogRecord header{};  // all zeros if the page has none here
  Size gotlen = 0;
  bool intact = true;  // stands for the CRC: every byte so far is this record's, in its place
  Lsn next_lsn{};
};

extern const sim::Function<void(XLogReaderState& state, Lsn RecPtr)> XLogBeginRead;
extern const sim::Function<std::optional<XLogRecord>(XLogReaderState& state)> XLogReadRecord;
extern const sim::Function<std::optional<DecodedXLogRecord>(XLogReaderState& state)>
    XLogDecodeNextRecord;
extern const sim::Function<std::optional<DecodedXLogRecord>(XLogReaderState& state, Lsn RecPtr)>
    read_first_page;
extern const sim::Function<bool(XLogReaderState& state, const DecodedXLogRecord& record)>
    ValidXLogRecordHeader;

extern const sim::Function<void(XLogReaderState& state, Size reclength)> allocate_recordbuf;

// What readBuf holds.
XLogPageHeader header_of(const XLogReaderState& state, Lsn pageptr);
std::optional<Piece> piece_at(const XLogReaderState& state, Lsn lsn);

// Sets errormsg, with `RecPtr` for {0} and the others for {1} and {2}. Returns false.
bool report_invalid_record(XLogReaderState& state, std::string_view format, Lsn RecPtr,
                           const std::string& first = {}, const std::string& second = {});

// After XLogReadRecord() has failed: the page whose header is bad, or else the start of the record,
// since any of the record's pages may be to blame.
Lsn first_suspect(const XLogReaderState& state);

extern const sim::Function<bool(XLogReaderState& state, Lsn pageptr, Size reqLen)> ReadPageInternal;
extern const sim::Function<void(XLogReaderState& state)> XLogReaderInvalReadState;
extern const sim::Function<bool(XLogReaderState& state, Lsn recptr)> XLogReaderValidatePageHeader;
extern const sim::Function<void(XLogReaderState& state, Buffer& buf, Lsn startptr, Size count,
                                TimeLine tli)>
    WALRead;
extern const sim::Function<Size(XLogReaderState& state, Buffer& buf, Lsn recptr, Size segbytes)>
    pg_pread;

void segment_close(XLogReaderState& state);
extern const sim::Function<void(XLogReaderState& state, SegNo segno, TimeLine tli,
                                std::string_view directory)>
    open_segment;

// A page callback's local variables, once it knows that `count` bytes of the page are there.
struct PageRequest {
  Lsn targetPagePtr;
  Size count = 0;
  TimeLine currTLI;  // the server's timeline
  TimeLine tli;      // the timeline to read
};

// What XLogReadDetermineTimeline() leaves in the reader in PostgreSQL.
struct TimeLineToRead {
  TimeLine currTLI;
  Lsn currTLIValidUntil;  // valid if that timeline is historic
  TimeLine nextTLI{};

  [[nodiscard]] auto fields() const { return std::tie(currTLI, currTLIValidUntil, nextTLI); }
};

extern const sim::Function<TimeLineToRead(Backend& me, Lsn wantPage, TimeLine currTLI)>
    XLogReadDetermineTimeline;
extern const sim::Function<TimeLine(XLogReaderState& state, SegNo nextSegNo, TimeLine tli)>
    wal_segment_open;
extern const sim::Function<std::optional<Size>(XLogReaderState& state, Lsn targetPagePtr,
                                               Size reqLen)>
    read_local_xlog_page;
extern const sim::Function<std::optional<Size>(XLogReaderState& state, Lsn targetPagePtr,
                                               Size reqLen)>
    read_local_xlog_page_no_wait;
extern const sim::Function<std::optional<Size>(XLogReaderState& state, Lsn targetPagePtr,
                                               Size reqLen, bool wait_for_wal)>
    read_local_xlog_page_guts;
extern const sim::Function<Lsn(XLogReaderState& state, const PageRequest& request)> read_page;

// access/transam/timeline.c
extern const sim::Function<TimeLineHistory(const Backend& me, TimeLine targetTLI)>
    readTimeLineHistory;
extern const sim::Function<TimeLineHistory(const Backend& me)> findNewestTimeLine;
extern const sim::Function<void(Backend& me, const TimeLineHistory& history)> writeTimeLineHistory;

}  // namespace walsim::model
