// access/transam/xlog.c: the ring of WAL buffers.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

// Returns the slot of the page that holds `ptr`, preparing that page if need be.
SIM_FUNCTION(Size, GetXLogBuffer, Backend& me, Lsn ptr, TimeLine tli) {
  const Size idx = me.XLogCtl.XLogRecPtrToBufIdx(ptr);
  if (me.cachedPage == ptr.page_start()) return idx;
  me.cachedPage = ptr.page_start();

  if (ring_holds(me, ptr)) {
    pg_memory_barrier("GetXLogBuffer: after finding the page");
    return idx;
  }

  // Saying how far it has got keeps the inserter from waiting for itself when it must evict. A
  // page's header does not count as inserted before the page exists.
  Lsn initializedUpto = ptr;
  SIM_STEP("step back before the header") {
    if (ptr.page_offset() == me.geometry.page_header_size(ptr)) initializedUpto = ptr.page_start();
  }
  WALInsertLockUpdateInsertingAt(me, initializedUpto);

  AdvanceXLInsertBuffer(me, ptr, tli, false);
  if (!ring_holds(me, ptr)) panic(me, "could not find WAL buffer for " + me.config.lsn_text(ptr));
  return idx;
}

// Takes no lock. Returns how many bytes from `startptr` on it could copy.
SIM_FUNCTION(Size, WALReadFromBuffers, Backend& me, Buffer& dstbuf, Lsn startptr, Size count,
             TimeLine tli) {
  XLogCtlData& XLogCtl = me.XLogCtl;
  if (RecoveryInProgress(me) || tli != TimeLine(XLogCtl.InsertTimeLineID)) return 0;

  const Lsn endptr = startptr + count;
  const Lsn inserted = XLogCtl.logInsertResult.look([&](Lsn lsn) { return std::min(lsn, endptr); });
  if (endptr > inserted) {
    ereport(me, {Cause::impossible,
                 fmt::format("cannot read past end of generated WAL: requested {}, current "
                             "position {}",
                             me.config.lsn_text(endptr), me.config.lsn_text(inserted))});
  }

  Lsn recptr = startptr;
  while (recptr < endptr) {
    if (!ring_holds(me, recptr)) {
      note_page("miss", recptr, "does not find page {} in the ring");
      break;
    }
    note_page("hit", recptr, "finds page {} in the ring");

    const Size npagebytes = std::min(endptr, recptr.page_end()) - recptr;
    pg_read_barrier("WALReadFromBuffers: before the copy");
    XLogCtl.pages[XLogCtl.XLogRecPtrToBufIdx(recptr)].look([&](const Page& page) {
      dstbuf.modify([&](WalImage& image) { image.put(recptr, npagebytes, page); });
    });
    note_page("copy", recptr, "copies the slot of page {}");
    sim::report(RingPageCopied{me, recptr.page_start()});
    pg_read_barrier("WALReadFromBuffers: after the copy");

    if (!ring_holds(me, recptr)) {
      note_page("miss", recptr, "sees that page {} was evicted meanwhile, and drops the copy");
      break;
    }
    note_page("hit", recptr, "takes page {} from the ring, as xlblocks still names it");
    recptr += npagebytes;
  }
  sim::report(RingRead{me, recptr - startptr});
  return recptr - startptr;
}

// Prepares pages up to `upto`; if opportunistic, as many as it can without writing any out.
SIM_FUNCTION(void, AdvanceXLInsertBuffer, Backend& me, Lsn upto, TimeLine tli, bool opportunistic) {
  XLogCtlData& XLogCtl = me.XLogCtl;
  LWLockAcquire(me.server.WALBufMappingLock);
  for (;;) {
    sim::at("next page");
    const Lsn NewPageBeginPtr = XLogCtl.InitializedUpTo.load();
    if (upto < NewPageBeginPtr && !opportunistic) break;
    const Size nextidx = XLogCtl.XLogRecPtrToBufIdx(NewPageBeginPtr);

    // The old page must have been written; it need not have been flushed, or sent.
    const Lsn OldPageRqstPtr = XLogCtl.xlblocks[nextidx].load();
    if (me.LogwrtResult.Write < OldPageRqstPtr) {
      if (opportunistic) break;
      spinlocked_raise(XLogCtl.LogwrtRqst_Write, OldPageRqstPtr);
      RefreshXLogWriteResult(me);
      if (me.LogwrtResult.Write < OldPageRqstPtr) {
        LWLockRelease(me.server.WALBufMappingLock);
        forget_write_result(me);
        sim::scope([&] { WaitXLogInsertionsToFinish(me, OldPageRqstPtr); });
        LWLockAcquire(me.server.WALWriteLock);
        RefreshXLogWriteResult(me);
        if (me.LogwrtResult.Write < OldPageRqstPtr) {
          XLogWrite(me, {.Write = OldPageRqstPtr}, tli, false);
        }
        LWLockRelease(me.server.WALWriteLock);
        LWLockAcquire(me.server.WALBufMappingLock);
        continue;
      }
    }

    const Lsn NewPageEndPtr = NewPageBeginPtr.page_end();
    const auto note = [&](std::string_view kind, std::string_view sentence) {
      note_eviction(me, kind, OldPageRqstPtr, NewPageBeginPtr, sentence);
    };
    SIM_STEP("invalidate xlblocks") {
      XLogCtl.xlblocks[nextidx].store({});
      note("evict", "evicts page {0} from ring slot {1}");
      pg_write_barrier("AdvanceXLInsertBuffer: after invalidating xlblocks");
    }
    XLogCtl.pages[nextidx].store(Page::initialized(me.geometry, NewPageBeginPtr, tli));
    sim::report(fact::RingPageInitialized{me});
    note("wipe", "wipes page {0} from ring slot {1}, to make room for page {2}");

    pg_write_barrier("AdvanceXLInsertBuffer: before publishing xlblocks");
    XLogCtl.xlblocks[nextidx].store(NewPageEndPtr);
    note("evict", "gives ring slot {1} to page {2}, which evicts page {0}");
    XLogCtl.InitializedUpTo.store(NewPageEndPtr);
  }
  LWLockRelease(me.server.WALBufMappingLock);
}

// One load of xlblocks: whether it names the page of `ptr`.
SIM_INLINE_FUNCTION(bool, ring_holds, const Backend& me, Lsn ptr) {
  return me.XLogCtl.xlblocks[me.XLogCtl.XLogRecPtrToBufIdx(ptr)].look(
      [&](Lsn endptr) { return endptr == ptr.page_end(); });
}

void note_page(std::string_view kind, Lsn ptr, std::string_view sentence) {
  sim::note(kind, [&] { return fmt::format(fmt::runtime(sentence), to_string(ptr.page_start())); });
}

void note_eviction(const Backend& me, std::string_view kind, Lsn OldPageEndPtr, Lsn NewPageBeginPtr,
                   std::string_view sentence) {
  if (!OldPageEndPtr.valid()) return;
  sim::note(kind, [&] {
    return fmt::format(fmt::runtime(sentence), to_string(OldPageEndPtr - XLOG_BLCKSZ),
                       me.XLogCtl.XLogRecPtrToBufIdx(NewPageBeginPtr), to_string(NewPageBeginPtr));
  });
}

}  // namespace walsim::model
