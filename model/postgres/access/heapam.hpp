// access/heap/: the scans and the deletion that set hints.
#pragma once

#include "model/postgres/storage/bufmgr.hpp"

namespace walsim::model {

// With `unbatched`, each hint takes the lock and dirties the page by itself.
enum class SetHintBitsState : std::uint8_t { unbatched, SHB_INITIAL, SHB_DISABLED, SHB_ENABLED };

// A tuple on the page that a buffer holds.
struct TupleRef {
  BufferDesc& buf;
  Size index;

  // One step.
  [[nodiscard]] HeapTupleHeader header() const {
    return buf.page.look([&](const DataPage& page) { return page.tuples[index]; });
  }
  [[nodiscard]] std::string name() const {
    return fmt::format("tuple {} of {}", index + 1, buf.name);
  }
};

extern const sim::Function<SetHintBitsState(BufferUser& me, const TupleRef& tuple,
                                            std::uint16_t infomask, Lsn commitLSN,
                                            SetHintBitsState state)>
    SetHintBitsExt;
extern const sim::Function<SetHintBitsState(BufferUser& me, const TupleRef& tuple,
                                            SetHintBitsState state)>
    HeapTupleSatisfiesMVCC;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> heap_prepare_pagescan;
extern const sim::Function<bool(BufferUser& me, TransactionId xid)> heap_delete;
extern const sim::Function<void(BufferUser& me, const TupleRef& tuple, TransactionId xid)>
    UpdateXmaxHintBits;
extern const sim::Function<void(BufferUser& me, const TupleRef& tuple)> heapam_index_fetch_tuple;
extern const sim::Function<XactStatus(const BufferUser& me, TransactionId xid)>
    TransactionIdGetStatus;
extern const sim::Function<void(BufferUser& me, TransactionId xid)> XactLockTableWait;
extern const sim::Function<void(BufferUser& me, TransactionId xid)> CommitTransaction;

}  // namespace walsim::model
