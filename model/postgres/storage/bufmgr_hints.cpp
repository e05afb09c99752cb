// storage/buffer/bufmgr.c: changing a page without a record of the change.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

// Whether the process, which holds a content lock, may now set hints.
SIM_INLINE_FUNCTION(bool, BufferBeginSetHintBits, BufferUser& me, BufferDesc& buf) {
  return SharedBufferBeginSetHintBits(me, buf);
}

SIM_FUNCTION(void, MarkBufferDirtyHint, BufferUser& me, BufferDesc& buf) {
  MarkSharedBufferDirtyHint(me, buf);
}

// The first hint on a page after a checkpoint logs an image of it, against torn writes. Nobody can
// be writing the page, so it is dirtied first, as for any other change.
SIM_FUNCTION(void, MarkSharedBufferDirtyHint, BufferUser& me, BufferDesc& buf) {
  if (buf.state.look([](const BufferState& state) { return state.BM_DIRTY; })) return;
  with_header_lock(buf, [](BufferState& state) { state.BM_DIRTY = true; });
  if (!me.pool.config.data_checksums) return;
  const Lsn lsn = XLogSaveBufferForHint(me, buf);
  if (!lsn.valid()) return;
  with_header_lock(buf, [&](BufferState& /*state*/) { buf.page.edit().pd_lsn = lsn; });
}

SIM_INLINE_FUNCTION(Lsn, BufferGetLSNAtomic, BufferUser& /*me*/, BufferDesc& buf) {
  return BufferGetLSN(buf);
}

// access/transam/xloginsert.c

// Invalid if the page has had an image since the last checkpoint began.
SIM_FUNCTION(Lsn, XLogSaveBufferForHint, BufferUser& me, BufferDesc& buf) {
  constexpr Size kImageHeaders = 49;  // a record's header, with those of one block and its image
  const Lsn RedoRecPtr = spinlocked_read(me.pool.RedoRecPtr);
  if (BufferGetLSNAtomic(me, buf) > RedoRecPtr) return {};
  sim::at("log");
  return XLogInsertWithImage(me, buf, RecordKind::FPI_FOR_HINT, kImageHeaders);
}

// XLogInsert() of a change of `bytes` to a page that is locked exclusively.
SIM_INLINE_FUNCTION(Lsn, XLogInsertWithBuffer, BufferUser& me, BufferDesc& buf, RecordKind kind,
                    Size bytes) {
  const Lsn RedoRecPtr = spinlocked_read(me.pool.RedoRecPtr);
  const bool needs_backup = BufferGetLSN(buf) <= RedoRecPtr;
  return needs_backup ? XLogInsertWithImage(me, buf, kind, bytes)
                      : XLogInsert(me.backend, kind, bytes);
}

// The same, for a record that holds an image of the page.
SIM_INLINE_FUNCTION(Lsn, XLogInsertWithImage, BufferUser& me, BufferDesc& buf, RecordKind kind,
                    Size bytes) {
  PageImage image;
  XLogRecordAssemble(me, buf, image);
  const auto xl_tot_len = static_cast<std::uint32_t>(bytes + image_size(image.page.peek()));
  const Inserted inserted = XLogInsertRecord(me.backend, {.xl_tot_len = xl_tot_len, .kind = kind});
  sim::note("image", [&] {
    return "has logged its image of " + buf.name + " at " + to_string(inserted.start);
  });
  sim::report(fact::PageImageLogged{me.backend, buf, image.rdata_crc.peek(), image.page.peek(),
                                    inserted.start});
  return inserted.end;
}

// The shared page is read twice: for the record's CRC, and to be copied into the WAL buffers.
SIM_INLINE_FUNCTION(void, XLogRecordAssemble, BufferUser& /*me*/, BufferDesc& buf,
                    PageImage& image) {
  image.rdata_crc = buf.page.look(pg_checksum_page);
  note_buffer("checksum", buf, "computes the CRC of an image of {} from the shared page");
  image.page = buf.page.load();
  note_buffer("image", buf, "reads the shared page {} again, to put it into the record");
}

}  // namespace walsim::model
