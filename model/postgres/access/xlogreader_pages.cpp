// access/transam/xlogreader.c: fetching a page, and reading bytes from segment files.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

// Puts at least `reqLen` bytes of a page with a valid header in readBuf.
SIM_FUNCTION(bool, ReadPageInternal, XLogReaderState& state, Lsn pageptr, Size reqLen) {
  const SegNo targetSegNo = state.me.geometry.XLByteToSeg(pageptr);
  const Size targetPageOff = state.me.geometry.XLogSegmentOffset(pageptr);
  if (state.seg.ws_segno == targetSegNo && state.segoff == targetPageOff &&
      state.readLen >= reqLen) {
    return true;
  }

  state.readLen = 0;
  state.segoff = 0;
  const auto page_read = [&](Lsn targetPagePtr, Size length) {
    state.readBuf = WalImage(targetPagePtr);
    const Size got = (*state.routine.page_read)(state, targetPagePtr, length).value_or(0);
    count_descriptors(state.me, &state.seg.ws_file);
    return got;
  };
  const auto err = [&] {
    XLogReaderInvalReadState(state);
    return false;
  };

  // A segment's first page has the long header, so it is checked before any other is used.
  if (state.seg.ws_segno != targetSegNo && targetPageOff != 0) {
    const Lsn targetSegmentPtr = pageptr - targetPageOff;
    if (page_read(targetSegmentPtr, XLOG_BLCKSZ) == 0) return err();
    if (!XLogReaderValidatePageHeader(state, targetSegmentPtr)) return err();
  }

  Size readLen = page_read(pageptr, std::max(reqLen, SizeOfXLogShortPHD));
  if (readLen <= SizeOfXLogShortPHD) return err();
  const Size header_size = header_of(state, pageptr).size();
  if (readLen < header_size) readLen = page_read(pageptr, header_size);
  if (readLen == 0 || !XLogReaderValidatePageHeader(state, pageptr)) return err();

  // This happens whether or not the callback went through WALRead().
  if (state.seg.ws_segno != targetSegNo) {
    state.seg.ws_segno = targetSegNo;
    const std::optional<WalFile>& file = state.seg.ws_file.peek();
    if (!file || state.me.geometry.XLogFromFileName(file->opened_as) != targetSegNo) {
      sim::note("ws_segno", [&] {
        return fmt::format("sets ws_segno to {}, {}", to_string(targetSegNo),
                           file ? "while ws_file stays " + to_string(*file) : "with no file open");
      });
    }
  }
  state.segoff = targetPageOff;
  state.readLen = readLen;
  return true;
}

// Forgets the cached page. The file stays open.
SIM_INLINE_FUNCTION(void, XLogReaderInvalReadState, XLogReaderState& state) {
  state.seg.ws_segno = SegNo{};
  state.segoff = 0;
  state.readLen = 0;
}

// Checks the header of the page in readBuf, and sets errormsg if it is invalid.
SIM_FUNCTION(bool, XLogReaderValidatePageHeader, XLogReaderState& state, Lsn recptr) {
  const Backend& me = state.me;
  const XLogPageHeader hdr = state.readBuf.peek().page(recptr).header;
  const Size offset = me.geometry.XLogSegmentOffset(recptr);

  // The file that the message names is the one wanted, not the one read.
  const auto reject = [&](PageFlaw flaw, const std::string& what) {
    const WalFileName fname =
        me.geometry.XLogFileName(state.seg.ws_tli.peek(), me.geometry.XLByteToSeg(recptr));
    const std::string message = fmt::format("{} in WAL segment {}, LSN {}, offset {}", what,
                                            to_string(fname), me.config.lsn_text(recptr), offset);
    sim::report(PageRejected{me, recptr, flaw, message});
    state.errormsg = message;
    return false;
  };

  if (hdr.xlp_magic != XLOG_PAGE_MAGIC) {
    return reject(PageFlaw::magic, fmt::format("invalid magic number {:04X}", hdr.xlp_magic));
  }
  if (!hdr.has(XLP_LONG_HEADER) && offset == 0) {
    return reject(PageFlaw::info_bits, fmt::format("invalid info bits {:04X}", hdr.xlp_info));
  }
  if (hdr.xlp_pageaddr != recptr) {
    return reject(PageFlaw::pageaddr,
                  "unexpected pageaddr " + me.config.lsn_text(hdr.xlp_pageaddr));
  }
  if (state.latestPagePtr < recptr && state.latestPageTLI > hdr.xlp_tli) {
    return reject(PageFlaw::timeline,
                  fmt::format("out-of-sequence timeline ID {} (after {})", hdr.xlp_tli.value,
                              state.latestPageTLI.peek().value));
  }
  state.latestPagePtr = recptr;
  state.latestPageTLI = hdr.xlp_tli;
  return true;
}

// Goes by ws_segno and ws_tli alone: it never checks which file ws_file really is.
SIM_FUNCTION(void, WALRead, XLogReaderState& state, Buffer& buf, Lsn startptr, Size count,
             TimeLine tli) {
  const Geometry& geometry = state.me.geometry;
  const Lsn endptr = startptr + count;
  for (Lsn recptr = startptr; recptr < endptr;) {
    const SegNo nextSegNo = geometry.XLByteToSeg(recptr);
    if (!is_open(state.seg.ws_file) || state.seg.ws_segno != nextSegNo || state.seg.ws_tli != tli) {
      if (is_open(state.seg.ws_file)) segment_close(state);
      tli = (*state.routine.segment_open)(state, nextSegNo, tli);
      state.seg.ws_tli = tli;
      state.seg.ws_segno = nextSegNo;
    }
    sim::at("read", recptr, tli);
    const Size segbytes = std::min(endptr, geometry.segment_start(nextSegNo + 1)) - recptr;
    recptr += pg_pread(state, buf, recptr, segbytes);
  }
}

// One read at the offset of `recptr`, from whatever file ws_file is. Returns the bytes read.
SIM_INLINE_FUNCTION(Size, pg_pread, XLogReaderState& state, Buffer& buf, Lsn recptr,
                    Size segbytes) {
  Backend& me = state.me;
  const WalFile fd = state.seg.ws_file.get().value();
  return me.server.pg_wal.pread(fd, [&](const WalDirectory::Contents& file) {
    const Lsn end = recptr + bytes_transferred(me, recptr, segbytes);
    buf.modify([&](WalImage& image) {
      for (Lsn at = recptr; at < end; at = at.page_end()) {
        image.put(at, std::min(end, at.page_end()) - at,
                  file.block(me.geometry.block_in_segment(at)));
      }
    });
    sim::note("pread", [&] {
      return fmt::format("reads {} of segment {} through its descriptor on {}", to_string(recptr),
                         to_string(state.seg.ws_segno.peek()),
                         to_string(state.seg.ws_file.peek()->opened_as));
    });
    sim::report(FileRead{me, fd, recptr, end - recptr});
    return end - recptr;
  });
}

void segment_close(XLogReaderState& state) { close(state.me, state.seg.ws_file); }

// For segment_open callbacks. `directory` goes before the name in an error message.
SIM_INLINE_FUNCTION(void, open_segment, XLogReaderState& state, SegNo segno, TimeLine tli,
                    std::string_view directory) {
  Backend& me = state.me;
  const WalFileName name = me.geometry.XLogFileName(tli, segno);
  const std::optional<WalFile> file = BasicOpenFile(me, name);
  if (!file) ereport(me, segment_removed(me, segno, tli, directory));
  if (me.config.faults.failed_opens && sim::choose("does the open fail", 2) == 1) {
    close(me, *file);
    sim::note("fault", [&] { return "fails to open " + to_string(name); });
    ereport(me, {Cause::environment,
                 fmt::format("could not open file \"pg_wal/{}\": Too many open files",
                             to_string(name))});
  }
  state.seg.ws_file = file;
}

}  // namespace walsim::model
