// A repair: the minimum is published before ReplicationSlotControlLock is released. That is enough
// only if the lock is exclusive.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_publish_slot_minimum(Server& server, const sim::Settings& settings) {
  const std::string& when = settings.text("publish_slot_minimum");
  if (when == "after-unlock") return;
  sim::System& system = server.system;
  system.leave_out(ReplicationSlotsComputeRequiredLSN, LWLockReleaseInMode);
  system.replace(XLogSetReplicationSlotMinimumLSN, [](Backend& me, Lsn lsn) {
    XLogSetReplicationSlotMinimumLSN.original(me, lsn);
    LWLockReleaseInMode(me.server.ReplicationSlotControlLock);
  });
  if (when == "under-shared-lock") return;
  system.replace_in(ReplicationSlotsComputeRequiredLSN, LWLockAcquireInMode,
                    [](SharedLWLock& lock, LWLockMode /*mode*/) {
                      LWLockAcquireInMode.original(lock, LW_EXCLUSIVE);
                    });
}

const RegisterPatch publish_slot_minimum_patch{
    {{{"publish_slot_minimum", "after-unlock",
       sim::one_of({"after-unlock", "under-shared-lock", "under-exclusive-lock"}),
       "Repair: when replicationSlotMinLSN is stored; PostgreSQL does so after unlocking"}},
     apply_publish_slot_minimum,
     "primary"}};

}  // namespace
}  // namespace walsim::model
