// Before 006dd4b2e5, a new slot took no lock, and tried again if its segment was marked as removed.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void reserve_without_lock(Backend& me, bool physical) {
  Lsn restart_lsn;
  do {
    sim::at("retry");
    restart_lsn = physical ? GetRedoRecPtr(me) : GetXLogInsertRecPtr(me);
    sim::note("slot", [&] { return "picks " + to_string(restart_lsn) + " for its new slot"; });
    set_restart_lsn(*me.MyReplicationSlot, restart_lsn);
    ReplicationSlotsComputeRequiredLSN(me);
  } while (XLogGetLastRemovedSegno(me) >= me.geometry.XLByteToSeg(restart_lsn));
  report_reserved(me, restart_lsn);

  if (!physical) XLogFlush(me, LogStandbySnapshot(me));
}

const RegisterPatch lock_slot_reservation_patch{flag_patch(
    {"lock_slot_reservation", "on",
     "Fix: a new slot reserves WAL under ReplicationSlotAllocationLock", "primary"},
    [](sim::System& system) { system.rewrite(ReplicationSlotReserveWal, reserve_without_lock); })};

}  // namespace
}  // namespace walsim::model
