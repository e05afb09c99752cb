// replication/syncrep.c
#include "model/postgres/postgres.hpp"

namespace walsim::model {

SyncRep::SyncRep(Server& server, const Connection& its_standby)
    : standby(its_standby),
      SyncRepLock(server.system, "SyncRepLock"),
      lsn(server.system, "WalSndCtl.lsn"),
      SyncRepQueue(server.system, "SyncRepQueue"),
      syncRepState(server.system, "syncRepState", server.procs.size()) {}

// Someone ends the session if the standby is lost for good. False if the wait is cut short, so that
// the client gets a warning instead of a promise.
SIM_FUNCTION(bool, SyncRepWaitForLSN, Backend& me, Lsn lsn) {
  SyncRep& sync_rep = *me.server.sync_rep;
  sim::Cell<SyncRepState>& syncRepState = sync_rep.syncRepState[me.proc.index()];

  LWLockAcquire(sync_rep.SyncRepLock);
  const bool queued = SyncRepQueueInsert(me, lsn);
  LWLockRelease(sync_rep.SyncRepLock);
  if (!queued) return true;

  for (;;) {
    sim::at("top");
    ResetLatch(me.proc.procLatch);
    if (syncRepState.load() == SyncRepState::WAIT_COMPLETE) break;

    if (is_pending(me, &PendingSignals::terminate)) {
      elog("WARNING",
           "canceling the wait for synchronous replication and terminating connection due to "
           "administrator command",
           sim::kErrorNote);
      SyncRepCancelWait(me);
      return false;
    }

    const sim::Timer patience{"the client's cancel request", std::chrono::seconds(1)};
    const auto cancelled = [&] { return sync_rep.standby.lost_for_good.get(); };
    const WaitEvent rc = sim::scope([&] {
      const sim::WhenAtRest still_asleep([&] {
        sim::report(fact::SyncRepWaiterAsleep{me, lsn, sync_rep.lsn.get()});
      });
      return WaitEventSetWait(
          {me.proc.procLatch, sync_rep.clients_cancel ? &patience : nullptr, cancelled});
    });
    if (rc != WaitEvent::WL_LATCH_SET) {
      sim::note("fault", [] { return "gets a cancel request from its client"; });
      elog("WARNING", "canceling wait for synchronous replication due to user request",
           sim::kErrorNote);
      SyncRepCancelWait(me);
      if (rc == WaitEvent::WL_TIMEOUT) sim::report(fact::CommitWaitCancelled{me, lsn});
      return false;
    }
  }
  sim::note("released", [] { return "sees SYNC_REP_WAIT_COMPLETE, and stops waiting"; });

  pg_read_barrier("SyncRepWaitForLSN: between the state and the queue");
  sync_rep.SyncRepQueue.look([&](const SyncRep::Queue& queue) {
    const bool detached = std::ranges::count(queue, me.proc.number, &SyncRepWaiter::proc) == 0;
    sim::report(fact::SyncRepWaiterReleased{me, detached});
  });
  syncRepState.store(SyncRepState::NOT_WAITING);
  return true;
}

// False if the standby has got that far already. One step: only holders of SyncRepLock change what
// this touches, and nobody else is watching yet.
SIM_FUNCTION(bool, SyncRepQueueInsert, Backend& me, Lsn lsn) {
  SyncRep& sync_rep = *me.server.sync_rep;
  return sim::atomic({.operation = "enqueue", .cell = &sync_rep.SyncRepQueue}, [&] {
    if (lsn <= sync_rep.lsn.get()) return false;
    sync_rep.syncRepState[me.proc.index()].set(SyncRepState::WAITING);
    SyncRep::Queue& queue = sync_rep.SyncRepQueue.edit();
    const auto earlier = [&](const SyncRepWaiter& waiter) { return waiter.waitLSN < lsn; };
    queue.insert(std::partition_point(queue.begin(), queue.end(), earlier), {lsn, me.proc.number});
    sim::note("enqueue",
              [&] { return "joins SyncRepQueue, to wait for the standby at " + to_string(lsn); });
    return true;
  });
}

SIM_FUNCTION(void, SyncRepCancelWait, Backend& me) {
  SyncRep& sync_rep = *me.server.sync_rep;
  LWLockAcquire(sync_rep.SyncRepLock);
  sync_rep.SyncRepQueue.store_part([&](SyncRep::Queue& queue) {
    std::erase_if(queue, [&](const SyncRepWaiter& each) { return each.proc == me.proc.number; });
  });
  sync_rep.syncRepState[me.proc.index()].store(SyncRepState::NOT_WAITING);
  LWLockRelease(sync_rep.SyncRepLock);
}

SIM_FUNCTION(void, SyncRepReleaseWaiters, Backend& me, Lsn lsn) {
  SyncRep& sync_rep = *me.server.sync_rep;
  LWLockAcquire(sync_rep.SyncRepLock);
  const bool raised = sim::atomic({.operation = "raise", .cell = &sync_rep.lsn}, [&] {
    if (sync_rep.lsn.get() >= lsn) return false;
    sync_rep.lsn.set(lsn);
    return true;
  });
  if (raised) SyncRepWakeQueue(me, lsn);
  LWLockRelease(sync_rep.SyncRepLock);
}

SIM_FUNCTION(void, SyncRepWakeQueue, Backend& me, Lsn lsn) {
  SyncRep& sync_rep = *me.server.sync_rep;
  for (;;) {
    sim::at("next waiter");
    const auto covered =
        sync_rep.SyncRepQueue.look([&](const SyncRep::Queue& queue) -> std::optional<ProcNumber> {
          if (queue.empty() || lsn < queue.front().waitLSN) return std::nullopt;
          return queue.front().proc;
        });
    if (!covered) return;
    PGPROC& proc = me.server.GetPGProcByNumber(*covered);

    // The waiter reads its state without the lock.
    SIM_STEP("unlink the waiter first") {
      dlist_delete_thoroughly(me, proc);
      pg_write_barrier("SyncRepWakeQueue: between unlinking and marking");
    }
    sync_rep.syncRepState[proc.index()].store(SyncRepState::WAIT_COMPLETE);
    sim::note("complete", [&] { return "marks " + proc.name + " SYNC_REP_WAIT_COMPLETE"; });
    SetLatch(proc.procLatch);
  }
}

// Of the first waiter, which is `proc`.
SIM_INLINE_FUNCTION(void, dlist_delete_thoroughly, Backend& me, const PGPROC& proc) {
  me.server.sync_rep->SyncRepQueue.store_part(SyncRep::UnlinkFirst{});
  sim::note("dequeue", [&] { return "takes " + proc.name + " off SyncRepQueue"; });
}

// The position in a reply that counts in the server's mode.
SIM_INLINE_FUNCTION(Lsn, SyncRepGetSyncRecPtr, const Backend& me, const StandbyReply& reply) {
  if (me.server.sync_rep_mode == SyncRepMode::WAIT_WRITE) return reply.write;
  return me.server.sync_rep_mode == SyncRepMode::WAIT_FLUSH ? reply.flush : reply.apply;
}

std::string_view to_string(SyncRepState state) {
  if (state == SyncRepState::NOT_WAITING) return "SYNC_REP_NOT_WAITING";
  return state == SyncRepState::WAITING ? "SYNC_REP_WAITING" : "SYNC_REP_WAIT_COMPLETE";
}

}  // namespace walsim::model
