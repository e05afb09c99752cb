// Before 49a3360209, a waiter was marked as complete while it was still on the queue.
#include "model/patches/patch.hpp"

namespace walsim::model {

const RegisterPatch syncrep_dequeue_first_patch{
    flag_patch({"syncrep_dequeue_first", "on",
                "Fix: take a waiter off SyncRepQueue before marking it complete", "replication"},
               [](sim::System& system) {
                 system.leave_out(SyncRepWakeQueue, "unlink the waiter first");
                 system.replace_in(SyncRepWakeQueue, SetLatch, [](Latch& latch) {
                   auto& me = sim::global<Backend>();
                   for (const auto& proc : me.server.procs) {
                     if (&proc->procLatch == &latch) dlist_delete_thoroughly(me, *proc);
                   }
                   SetLatch.original(latch);
                 });
               })};

}  // namespace walsim::model
