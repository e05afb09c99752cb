// Before 49a3360209, a waiter was marked as complete while it was still on the queue.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_syncrep_dequeue_first(Server& server, const sim::Settings& settings) {
  if (settings.flag("syncrep_dequeue_first")) return;
  server.system.leave_out(SyncRepWakeQueue, "unlink the waiter first");
  server.system.replace_in(SyncRepWakeQueue, SetLatch, [](Latch& latch) {
    auto& me = sim::global<Backend>();
    for (const auto& proc : me.server.procs) {
      if (&proc->procLatch == &latch) dlist_delete_thoroughly(me, *proc);
    }
    SetLatch.original(latch);
  });
}

const RegisterPatch syncrep_dequeue_first_patch{
    {{{"syncrep_dequeue_first", "on", sim::flag(),
       "Fix: take a waiter off SyncRepQueue before marking it complete"}},
     apply_syncrep_dequeue_first,
     "replication"}};

}  // namespace
}  // namespace walsim::model
