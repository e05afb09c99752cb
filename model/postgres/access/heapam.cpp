// access/heap/heapam_visibility.c
#include "model/postgres/postgres.hpp"

namespace walsim::model {

SIM_FUNCTION(SetHintBitsState, SetHintBitsExt, BufferUser& me, const TupleRef& tuple,
             std::uint16_t infomask, Lsn commitLSN, SetHintBitsState state) {
  using enum SetHintBitsState;
  BufferDesc& buf = tuple.buf;
  if (state == SHB_DISABLED) return state;

  // Writing the page flushes WAL only up to the page's LSN, which a hint does not raise.
  if (XLogNeedsFlush(me.backend, commitLSN) && BufferGetLSNAtomic(me, buf) < commitLSN) {
    note_buffer("hint", buf, "sets no hint on {}, as the commit is not flushed yet");
    return state;
  }
  if (state != SHB_ENABLED && !BufferBeginSetHintBits(me, buf)) {
    return state == unbatched ? state : SHB_DISABLED;
  }

  buf.page.store_part(PageStore{PageStore::Field::hint, infomask, tuple.index});
  sim::note("hint", [&] {
    return fmt::format("sets {} on {}, holding the {} lock", hint_name(infomask), tuple.name(),
                       to_string(me.lockmode.peek()));
  });
  sim::report(fact::HintSet{me.backend});
  if (state != unbatched) return SHB_ENABLED;
  MarkBufferDirtyHint(me, buf);
  return state;
}

// Only its hints are modelled, not its answer.
SIM_FUNCTION(SetHintBitsState, HeapTupleSatisfiesMVCC, BufferUser& me, const TupleRef& tuple,
             SetHintBitsState state) {
  const HeapTupleHeader header = tuple.header();
  if (!header.has(HEAP_XMIN_COMMITTED)) {
    state = SetHintBitsExt(me, tuple, HEAP_XMIN_COMMITTED, {}, state);
  }
  if (header.t_xmax == TransactionId{} || header.has(HEAP_XMAX_COMMITTED)) return state;
  const XactStatus xmax = TransactionIdGetStatus(me, header.t_xmax);
  if (!xmax.committed) return state;
  return SetHintBitsExt(me, tuple, HEAP_XMAX_COMMITTED, xmax.group_lsn, state);
}

// access/heap/heapam.c

SIM_FUNCTION(void, heap_prepare_pagescan, BufferUser& me, BufferDesc& buf) {
  BufferLockAcquire(me, buf, BufferLockMode::share);
  auto state = SetHintBitsState::SHB_INITIAL;
  for (Size i = 0; i < me.pool.config.tuples_per_page; ++i) {
    sim::at("tuple", i, state);
    state = HeapTupleSatisfiesMVCC(me, {buf, i}, state);
  }
  if (state == SetHintBitsState::SHB_ENABLED) MarkBufferDirtyHint(me, buf);
  BufferLockUnlock(me, buf);
}

// Deletes the table's first tuple. False if another transaction has, for which it may have waited.
SIM_FUNCTION(bool, heap_delete, BufferUser& me, TransactionId xid) {
  constexpr Size kRecordSize = 54;
  BufferDesc& buf = me.pool.buffers.front();
  const TupleRef tuple{buf, 0};
  ReadBuffer(me, buf);
  BufferLockAcquire(me, buf, BufferLockMode::exclusive);

  // HeapTupleSatisfiesUpdate() sets the same hints as a scan.
  HeapTupleSatisfiesMVCC(me, tuple, SetHintBitsState::unbatched);
  const TransactionId xwait = tuple.header().t_xmax;
  const bool deletes = xwait == TransactionId{};
  if (deletes) {
    buf.page.store_part(PageStore{PageStore::Field::t_xmax, static_cast<Size>(xid), tuple.index});
    sim::note("delete", [&] {
      return fmt::format("deletes {} in transaction {}", tuple.name(), to_string(xid));
    });
    MarkBufferDirty(me, buf);
    const Lsn recptr = XLogInsertWithBuffer(me, buf, RecordKind::HEAP_DELETE, kRecordSize);
    sim::report(fact::DeleteLogged{me.backend, xid, recptr});
    buf.page.store_part(PageStore{PageStore::Field::pd_lsn, recptr.value});
  } else if (!TransactionIdGetStatus(me, xwait).committed) {
    BufferLockUnlock(me, buf);
    XactLockTableWait(me, xwait);
    BufferLockAcquire(me, buf, BufferLockMode::exclusive);
    UpdateXmaxHintBits(me, tuple, xwait);
  }

  BufferLockUnlock(me, buf);
  ReleaseBuffer(me, buf);
  return deletes;
}

SIM_FUNCTION(void, UpdateXmaxHintBits, BufferUser& me, const TupleRef& tuple, TransactionId xid) {
  if (tuple.header().has(HEAP_XMAX_COMMITTED)) return;
  const Lsn commitLSN = TransactionIdGetStatus(me, xid).group_lsn;
  SetHintBitsExt(me, tuple, HEAP_XMAX_COMMITTED, commitLSN, SetHintBitsState::unbatched);
}

// access/heap/heapam_handler.c

SIM_FUNCTION(void, heapam_index_fetch_tuple, BufferUser& me, const TupleRef& tuple) {
  BufferLockAcquire(me, tuple.buf, BufferLockMode::share);
  HeapTupleSatisfiesMVCC(me, tuple, SetHintBitsState::unbatched);
  BufferLockUnlock(me, tuple.buf);
}

// access/transam/clog.c

SIM_INLINE_FUNCTION(XactStatus, TransactionIdGetStatus, const BufferUser& me, TransactionId xid) {
  const sim::Cell<XactStatus>& status = me.pool.status(xid);
  return sim::atomic({.operation = "look up", .cell = &status}, [&] { return status.get(); });
}

// storage/lmgr/lmgr.c

SIM_FUNCTION(void, XactLockTableWait, BufferUser& me, TransactionId xid) {
  me.pool.status(xid).await([](const XactStatus& status) { return status.committed; });
  sim::note("wait", [&] { return "has waited for transaction " + to_string(xid) + " to end"; });
  sim::report(fact::TransactionAwaited{me.backend});
}

// access/transam/xact.c

SIM_FUNCTION(void, CommitTransaction, BufferUser& me, TransactionId xid) {
  constexpr Size kRecordSize = 34;
  const bool synchronous = me.backend.config.synchronous_commit;
  const Lsn end = RecordTransactionCommit(me.backend, kRecordSize, synchronous);
  sim::report(fact::CommitLogged{me.backend, xid, end});
  sim::note("commit", [&] {
    return fmt::format("has logged the commit of transaction {} up to {}{}", to_string(xid),
                       to_string(end), synchronous ? "" : ", and does not flush it");
  });
  me.pool.status(xid).update([&](XactStatus& status) {
    status = {true, synchronous ? Lsn{} : end};
  });
  sim::note("commit", [&] { return "marks transaction " + to_string(xid) + " as committed"; });
}

}  // namespace walsim::model
