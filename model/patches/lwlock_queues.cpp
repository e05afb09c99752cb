// A refinement: the locks of the WAL code get their wait queues, in place of one step each.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

QueuedLWLock* queue_of(const sim::CellBase& cell) {
  const Backend* me = sim::find_global<Backend>();
  return me != nullptr ? me->server.shmem<LWLockQueues>().find(cell) : nullptr;
}

Backend& myself() { return sim::global<Backend>(); }

void add_queues(Server& server) {
  auto& queues = server.ShmemInitStruct<LWLockQueues>();
  for (sim::Lock* lock : {&server.WALBufMappingLock, &server.WALWriteLock, &server.ControlFileLock,
                          &server.ReplicationSlotAllocationLock}) {
    sim::Cell<bool>& held = lock->cell();
    QueuedLWLock& queued = queues.locks.emplace_back(server.system, held);
    queued.holders = [&held] { return held.get() ? -1 : 0; };
    queued.set_holders = [&held](int holders) { held.set(holders != 0); };
  }

  SharedLWLock& shared = server.ReplicationSlotControlLock;
  QueuedLWLock& control = queues.locks.emplace_back(server.system, shared);
  control.holders = [&shared] { return shared.get(); };
  control.set_holders = [&shared](int holders) { shared.set(holders); };

  for (Size i = 0; i < server.XLogCtl.WALInsertLocks.size(); ++i) {
    sim::Cell<WALInsertLock>& lock = server.XLogCtl.WALInsertLocks[i];
    QueuedLWLock& queued = queues.locks.emplace_back(server.system, lock);
    queued.holders = [&lock] { return lock.get().held ? -1 : 0; };
    queued.set_holders = [&lock](int holders) { lock.set({.held = holders != 0}); };
    queued.looks_held = [&lock] { return lock.load().held; };
  }

  const auto add_sleeper = [&server, &queues](PGPROC& proc) {
    queues.sleepers.emplace_back(server.system, proc);
  };
  for (const auto& proc : server.procs) add_sleeper(*proc);
  server.on_new_process.emplace_back(add_sleeper);
}

void queue_plain_locks(sim::System& system) {
  system.replace(LWLockAcquire, [](sim::Lock& lock) {
    QueuedLWLock* queued = queue_of(lock.cell());
    if (queued == nullptr) return LWLockAcquire.original(lock);
    LWLockAcquireQueued(myself(), *queued, LW_EXCLUSIVE);
  });
  system.replace(LWLockAcquireOrWait, [](sim::Lock& lock) {
    QueuedLWLock* queued = queue_of(lock.cell());
    return queued != nullptr ? LWLockAcquireOrWaitQueued(myself(), *queued)
                             : LWLockAcquireOrWait.original(lock);
  });
  system.replace(LWLockRelease, [](sim::Lock& lock) {
    QueuedLWLock* queued = queue_of(lock.cell());
    return queued != nullptr ? LWLockReleaseQueued(myself(), *queued)
                             : LWLockRelease.original(lock);
  });
  system.replace(LWLockAcquireInMode, [](SharedLWLock& lock, LWLockMode mode) {
    QueuedLWLock* queued = queue_of(lock);
    if (queued == nullptr) return LWLockAcquireInMode.original(lock, mode);
    LWLockAcquireQueued(myself(), *queued, mode);
  });
  system.replace(LWLockReleaseInMode, [](SharedLWLock& lock) {
    QueuedLWLock* queued = queue_of(lock);
    return queued != nullptr ? LWLockReleaseQueued(myself(), *queued)
                             : LWLockReleaseInMode.original(lock);
  });
}

// With the loop around it in WaitXLogInsertionsToFinish().
Lsn wait_for_inserter(const sim::Cell<WALInsertLock>& lock, Lsn upto, Lsn limit) {
  for (Lsn insertingat;;) {
    sim::at("wait", insertingat);
    const auto newval = LWLockWaitForVarQueued(myself(), *queue_of(lock), insertingat);
    if (!newval) return limit;
    if (*newval >= upto) return std::min(limit, *newval);
    insertingat = *newval;
  }
}

void queue_insertion_locks(sim::System& system) {
  system.replace(LWLockAcquireWithVar, [](sim::Cell<WALInsertLock>& lock) {
    return LWLockAcquireQueued(myself(), *queue_of(lock), LW_EXCLUSIVE);
  });
  system.replace(LWLockUpdateVar, [](sim::Cell<WALInsertLock>& lock, Lsn val) {
    LWLockUpdateVarQueued(myself(), *queue_of(lock), val);
  });
  system.replace(LWLockReleaseClearVar, [](sim::Cell<WALInsertLock>& lock) {
    queue_of(lock)->variable.update([](Lsn& insertingAt) { insertingAt = {}; });
    LWLockReleaseQueued(myself(), *queue_of(lock));
  });
  system.replace(LWLockWaitForVar, wait_for_inserter);
}

void apply_lwlock_queues(Server& server, const sim::Settings& settings) {
  if (settings.text("lwlock") != "queued") return;
  add_queues(server);
  queue_plain_locks(server.system);
  queue_insertion_locks(server.system);
  server.system.add_bound("SyncRepLock, WaitLSNLock and a slot's I/O lock have no queue");
}

const RegisterPatch lwlock_queues_patch{
    {{{"lwlock", "one-step", sim::one_of({"one-step", "queued"}),
       "An LWLock is held or free, or has its wait queue and semaphores"}},
     apply_lwlock_queues,
     "server",
     Counts::always}};

}  // namespace

}  // namespace walsim::model
