// storage/buffer/bufmgr.c: pins, reads, dirtying and write-out.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

// Pins the buffer, and reads its page in if it was evicted.
SIM_FUNCTION(void, ReadBuffer, BufferUser& me, BufferDesc& buf) {
  const bool valid = update_state(buf, AtomicsFor::pin, [](BufferState& state) {
    ++state.refcount;
    return state.BM_VALID;
  });
  if (valid || !StartSharedBufferIO(me, buf, true)) return;
  smgrread(me, buf);
  TerminateBufferIO(me, buf);
}

SIM_FUNCTION(void, ReleaseBuffer, BufferUser& /*me*/, BufferDesc& buf) {
  update_state(buf, AtomicsFor::pin, [](BufferState& state) { --state.refcount; });
}

SIM_FUNCTION(void, MarkBufferDirty, BufferUser& /*me*/, BufferDesc& buf) {
  update_state(buf, AtomicsFor::dirty, [](BufferState& state) { state.BM_DIRTY = true; });
}

// Evicts the page, unless that would mean waiting for its lock or somebody else has it pinned.
SIM_FUNCTION(void, GetVictimBuffer, BufferUser& me, BufferDesc& buf) {
  const auto dirty =
      update_state(buf, AtomicsFor::pin, [](BufferState& state) -> std::optional<bool> {
        if (state.refcount != 0 || !state.BM_VALID) return std::nullopt;
        ++state.refcount;
        return state.BM_DIRTY;
      });
  if (!dirty) return;
  if (*dirty) {
    if (BufferLockAttempt(me, buf, BufferLockMode::share_exclusive)) return ReleaseBuffer(me, buf);
    FlushBuffer(me, buf);
    BufferLockUnlock(me, buf);
  }
  InvalidateVictimBuffer(me, buf);
  ReleaseBuffer(me, buf);
}

SIM_FUNCTION(void, InvalidateVictimBuffer, BufferUser& /*me*/, BufferDesc& buf) {
  with_header_lock(buf, [&](BufferState& state) {
    if (state.refcount != 1 || state.BM_DIRTY) return;
    state.BM_VALID = false;
    buf.page.set({});
    note_buffer("evict", buf, "evicts {}");
  });
}

// The part of a checkpoint that concerns buffers: a new redo point, and the writes.
SIM_FUNCTION(void, CheckPointBuffers, BufferUser& me) {
  const XLogRecord record{.xl_tot_len = kRedoRecordSize, .kind = RecordKind::CHECKPOINT_REDO};
  spinlocked_raise(me.pool.RedoRecPtr, XLogInsertRecord(me.backend, record).start);
  for (BufferDesc& buf : me.pool.buffers) SyncOneBuffer(me, buf);
}

SIM_FUNCTION(void, BgBufferSync, BufferUser& me) {
  for (BufferDesc& buf : me.pool.buffers) SyncOneBuffer(me, buf);
}

SIM_FUNCTION(void, SyncOneBuffer, BufferUser& me, BufferDesc& buf) {
  const bool pinned = with_header_lock(buf, [](BufferState& state) {
    if (state.BM_DIRTY) ++state.refcount;
    return state.BM_DIRTY;
  });
  if (!pinned) return;
  BufferLockAcquire(me, buf, BufferLockMode::share_exclusive);
  FlushBuffer(me, buf);
  BufferLockUnlock(me, buf);
  ReleaseBuffer(me, buf);
}

// Needs a pin and a content lock.
SIM_FUNCTION(void, FlushBuffer, BufferUser& me, BufferDesc& buf) {
  if (!StartSharedBufferIO(me, buf, false)) return;
  const Lsn recptr = BufferGetLSN(buf);
  sim::note("flush", [&] {
    return fmt::format("needs WAL flushed up to {}, the LSN of {}", to_string(recptr), buf.name);
  });
  XLogFlush(me.backend, recptr);

  smgrwrite(me, buf, PageSetChecksum(me, buf));
  TerminateBufferIO(me, buf);
}

SIM_INLINE_FUNCTION(Lsn, BufferGetLSN, BufferDesc& buf) {
  return buf.page.look([](const DataPage& page) { return page.pd_lsn; });
}

SIM_FUNCTION(void, WaitIO, BufferUser& /*me*/, BufferDesc& buf) {
  buf.state.await([](const BufferState& state) { return !state.BM_IO_IN_PROGRESS; });
}

// False if somebody else has done the I/O already.
SIM_FUNCTION(bool, StartSharedBufferIO, BufferUser& me, BufferDesc& buf, bool forInput) {
  for (;;) {
    sim::at("claim");
    const auto claimed = with_header_lock(buf, [&](BufferState& state) -> std::optional<bool> {
      if (state.BM_IO_IN_PROGRESS) return std::nullopt;
      return state.BM_IO_IN_PROGRESS = forInput ? !state.BM_VALID : state.BM_DIRTY;
    });
    if (claimed) return *claimed;
    WaitIO(me, buf);
  }
}

SIM_FUNCTION(void, TerminateBufferIO, BufferUser& /*me*/, BufferDesc& buf) {
  with_header_lock(buf, [](BufferState& state) {
    state.BM_IO_IN_PROGRESS = false;
    state.BM_VALID = true;
    state.BM_DIRTY = false;
  });
}

// How many atomic instructions it takes, as the content lock lies in the same word. No step.
SIM_INLINE_FUNCTION(unsigned, UnlockBufHdr, BufferDesc& /*buf*/) { return 1; }

// storage/page/bufpage.c

// Returns a copy to write instead of the page, where that may change meanwhile; here it cannot.
SIM_FUNCTION(std::optional<DataPage>, PageSetChecksum, BufferUser& me, BufferDesc& buf) {
  if (!me.pool.config.data_checksums) return std::nullopt;
  const sim::Hash checksum = buf.page.look(pg_checksum_page);
  note_buffer("checksum", buf, "computes the checksum of {} from the shared page");
  buf.page.store_part(PageStore{PageStore::Field::pd_checksum, checksum});
  return std::nullopt;
}

// storage/smgr/smgr.c

SIM_INLINE_FUNCTION(void, smgrread, BufferUser& me, BufferDesc& buf) {
  sim::atomic({.operation = "pread", .cell = &buf.on_disk, .work = sim::Work::system_call}, [&] {
    const DataPage& page = buf.on_disk.get();
    note_buffer("read", buf, "reads {} from disk");
    sim::report(fact::DataPageRead{me.backend});
    if (me.pool.config.data_checksums && page.pd_checksum != pg_checksum_page(page)) {
      ereport(me.backend, {Cause::impossible, verification_failure(page)});
    }
    buf.page.set(page);
  });
}

SIM_INLINE_FUNCTION(void, smgrwrite, BufferUser& me, BufferDesc& buf,
                    const std::optional<DataPage>& copy) {
  sim::atomic({.operation = "pwrite", .cell = &buf.on_disk, .work = sim::Work::system_call}, [&] {
    const DataPage& page = copy ? *copy : buf.page.get();
    buf.on_disk.set(page);
    note_buffer("write", buf, copy ? "writes its copy of {} to disk" : "writes {} to disk");
    sim::report(fact::DataPageWritten{me.backend, buf, page, me.pool.config.data_checksums});
  });
}

}  // namespace walsim::model
