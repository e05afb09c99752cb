// Up to 18, a share lock was enough to set a hint or to write a page out. BM_JUST_DIRTIED told of a
// change during the write, and whoever needed a checksum copied the page. Without the copies it
// fails.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void dirty_after_logging(BufferUser& me, BufferDesc& buf) {
  if (buf.state.look([](const BufferState& s) { return s.BM_DIRTY && s.BM_JUST_DIRTIED; })) return;
  const Lsn lsn = me.pool.config.data_checksums ? XLogSaveBufferForHint(me, buf) : Lsn{};
  with_header_lock(buf, [&](BufferState& state) {
    if (!state.BM_DIRTY && lsn.valid()) buf.page.edit().pd_lsn = lsn;
    state.BM_DIRTY = state.BM_JUST_DIRTIED = true;
  });
}

void use_share_locks(sim::System& system) {
  system.rewrite(BufferBeginSetHintBits, [](BufferUser&, BufferDesc&) { return true; });
  system.replace_in(SyncOneBuffer, BufferLockAcquire,
                    [](BufferUser& me, BufferDesc& buf, BufferLockMode /*mode*/) {
                      BufferLockAcquire.original(me, buf, BufferLockMode::share);
                    });
  system.replace_in(GetVictimBuffer, BufferLockAttempt,
                    [](BufferUser& me, BufferDesc& buf, BufferLockMode /*mode*/) {
                      return BufferLockAttempt.original(me, buf, BufferLockMode::share);
                    });
  system.rewrite(UnlockBufHdr, [](BufferDesc& /*buf*/) { return 0U; });  // a plain store

  system.rewrite(MarkBufferDirtyHint, dirty_after_logging);
  system.rewrite(MarkBufferDirty, [](BufferUser& /*me*/, BufferDesc& buf) {
    update_state(buf, AtomicsFor::dirty,
                 [](BufferState& state) { state.BM_DIRTY = state.BM_JUST_DIRTIED = true; });
  });
  system.rewrite(TerminateBufferIO, [](BufferUser& /*me*/, BufferDesc& buf) {
    with_header_lock(buf, [](BufferState& state) {
      state.BM_IO_IN_PROGRESS = false;
      state.BM_VALID = true;
      state.BM_DIRTY = state.BM_JUST_DIRTIED;
    });
  });

  // A hint can move the page's LSN under a share lock, so that is read under the header lock.
  system.replace_in(FlushBuffer, BufferGetLSN, [](BufferDesc& buf) {
    return with_header_lock(buf, [&](BufferState& state) {
      state.BM_JUST_DIRTIED = false;
      return buf.page.get().pd_lsn;
    });
  });
  system.replace(BufferGetLSNAtomic, [](BufferUser& me, BufferDesc& buf) {
    if (!me.pool.config.data_checksums) return BufferGetLSNAtomic.original(me, buf);
    return with_header_lock(buf, [&](BufferState& /*state*/) { return buf.page.get().pd_lsn; });
  });
}

std::optional<DataPage> PageSetChecksumCopy(BufferUser& me, BufferDesc& buf) {
  if (!me.pool.config.data_checksums) return std::nullopt;
  DataPage copy = buf.page.load();
  copy.pd_checksum = pg_checksum_page(copy);
  note_buffer("copy", buf, "copies {} and computes the copy's checksum");
  sim::report(fact::DataPageCopied{me.backend});
  return copy;
}

void assemble_from_copy(BufferUser& me, BufferDesc& buf, PageImage& image) {
  image.page = buf.page.load();
  image.rdata_crc = pg_checksum_page(image.page.peek());
  note_buffer("copy", buf, "copies {}, to log an image of it");
  sim::report(fact::DataPageCopied{me.backend});
}

void apply_hint_lock(Server& server, const sim::Settings& settings) {
  const std::string& lock = settings.text("hint_lock");
  if (lock == "share-exclusive") return;
  use_share_locks(server.system);
  if (lock == "share") return;
  server.system.rewrite(PageSetChecksum, PageSetChecksumCopy);
  server.system.replace_in(XLogSaveBufferForHint, XLogRecordAssemble, assemble_from_copy);
}

const RegisterPatch hint_lock_patch{
    {{{"hint_lock", "share-exclusive", sim::one_of({"share-copy", "share", "share-exclusive"}),
       "The lock for hints and write-out: as up to 18, the same with no page copy, or as in 19"}},
     apply_hint_lock,
     "shared-buffers"}};

}  // namespace
}  // namespace walsim::model
