// storage/freespace/freespace.c: the free space map, whose changes have no WAL records.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

SIM_FUNCTION(void, fsm_search, BufferUser& me) {
  constexpr Size kSlotAfterTheOneFound = 2;
  BufferDesc& buf = me.pool.fsm();
  ReadBuffer(me, buf);
  BufferLockAcquire(me, buf, BufferLockMode::share);
  if (BufferBeginSetHintBits(me, buf)) set_next_slot(me, buf, kSlotAfterTheOneFound);
  BufferLockUnlock(me, buf);
  ReleaseBuffer(me, buf);
}

SIM_FUNCTION(void, fsm_set_and_search, BufferUser& me) {
  BufferDesc& buf = me.pool.fsm();
  ReadBuffer(me, buf);
  BufferLockAcquire(me, buf, BufferLockMode::exclusive);
  const Size value = buf.page.look([](const DataPage& page) { return page.fp_nodes; }) + Size{1};
  buf.page.store_part(PageStore{PageStore::Field::fp_nodes, value});
  note_buffer("change", buf, "records free space on {}");
  MarkBufferDirtyHint(me, buf);
  BufferLockUnlock(me, buf);
  ReleaseBuffer(me, buf);
}

SIM_FUNCTION(void, fsm_vacuum_page, BufferUser& me) {
  BufferDesc& buf = me.pool.fsm();
  ReadBuffer(me, buf);
  BufferLockAcquire(me, buf, BufferLockMode::share);
  if (BufferBeginSetHintBits(me, buf)) set_next_slot(me, buf, 0);
  BufferLockUnlock(me, buf);
  ReleaseBuffer(me, buf);
}

// The store to fp_next_slot. The page stays clean, as this is only a hint.
SIM_INLINE_FUNCTION(void, set_next_slot, const BufferUser& me, BufferDesc& buf, Size slot) {
  buf.page.store_part(PageStore{PageStore::Field::fp_next_slot, slot});
  sim::note("hint", [&] {
    const BufferLockMode mode = me.lockmode.peek();
    return fmt::format(
        "sets fp_next_slot of {} to {}, holding {}", buf.name, slot,
        mode == BufferLockMode::unlock ? "no lock" : fmt::format("the {} lock", to_string(mode)));
  });
}

}  // namespace walsim::model
