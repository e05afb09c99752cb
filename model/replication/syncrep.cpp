#include "model/replication/syncrep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/ipc/atomics.hpp"

namespace walsim::model {
namespace {

using Queue = std::deque<SyncRepWaiter>;

// dlist_delete_thoroughly() of the first waiter: plain stores, which a store buffer can hold.
struct UnlinkFirst {
  void operator()(Queue& queue) const { queue.pop_front(); }
  [[nodiscard]] static std::tuple<> fields() { return {}; }
};

sim::Cell<SyncRepState>& state_of(const Backend& me, ProcNumber proc) {
  return me.server.sync_rep->syncRepState[static_cast<std::size_t>(proc)];
}

// Only holders of SyncRepLock change what this touches, and nobody else is watching yet.
SIM_FUNCTION(bool, SyncRepQueueInsert, Backend& me, Lsn lsn) {
  SyncRep& sync_rep = *me.server.sync_rep;
  return sim::atomic({.operation = "enqueue", .cell = &sync_rep.SyncRepQueue}, [&] {
    if (lsn <= sync_rep.lsn.get()) return false;
    state_of(me, me.proc.number).set(SyncRepState::WAITING);
    Queue& queue = sync_rep.SyncRepQueue.edit();
    const auto earlier = [&](const SyncRepWaiter& waiter) { return waiter.waitLSN < lsn; };
    queue.insert(std::partition_point(queue.begin(), queue.end(), earlier), {lsn, me.proc.number});
    sim::note("enqueue",
              [&] { return "joins SyncRepQueue, to wait for the standby at " + to_string(lsn); });
    return true;
  });
}

SIM_FUNCTION(void, SyncRepCancelWait, Backend& me) {
  SyncRep& sync_rep = *me.server.sync_rep;
  sim::note(sim::kErrorNote, [] {
    return "WARNING:  canceling wait for synchronous replication due to user request";
  });
  sync_rep.SyncRepLock.acquire();
  sync_rep.SyncRepQueue.store_part([&](Queue& queue) {
    std::erase_if(queue, [&](const SyncRepWaiter& each) { return each.proc == me.proc.number; });
  });
  state_of(me, me.proc.number).store(SyncRepState::NOT_WAITING);
  sync_rep.SyncRepLock.release();
}

WaitEvent wait_for_release(Backend& me, Lsn lsn) {
  const auto cancelled = [&] { return me.server.sync_rep->standby.lost_for_good.get(); };
  const sim::WhenAtRest still_asleep([&] { sim::report(SyncRepWaiterAsleep{me, lsn}); });
  return WaitEventSetWait({me.proc.procLatch, nullptr, cancelled});
}

void release(Backend& me, ProcNumber number) {
  SyncRep& sync_rep = *me.server.sync_rep;
  PGPROC& proc = me.server.GetPGProcByNumber(number);
  const auto dequeue = [&] {
    sync_rep.SyncRepQueue.store_part(UnlinkFirst{});
    sim::note("dequeue", [&] { return "takes " + proc.name + " off SyncRepQueue"; });
  };

  if (sync_rep.dequeue_first) {
    dequeue();
    pg_write_barrier("SyncRepWakeQueue: between unlinking and marking");
  }
  state_of(me, number).store(SyncRepState::WAIT_COMPLETE);
  sim::note("complete", [&] { return "marks " + proc.name + " SYNC_REP_WAIT_COMPLETE"; });
  if (!sync_rep.dequeue_first) dequeue();
  SetLatch(proc.procLatch);
}

SIM_FUNCTION(void, SyncRepWakeQueue, Backend& me, Lsn lsn) {
  for (;;) {
    sim::at("next waiter");
    const auto covered =
        me.server.sync_rep->SyncRepQueue.look([&](const Queue& queue) -> std::optional<ProcNumber> {
          if (queue.empty() || lsn < queue.front().waitLSN) return std::nullopt;
          return queue.front().proc;
        });
    if (!covered) return;
    release(me, *covered);
  }
}

}  // namespace

std::string_view to_string(SyncRepState state) {
  if (state == SyncRepState::NOT_WAITING) return "SYNC_REP_NOT_WAITING";
  return state == SyncRepState::WAITING ? "SYNC_REP_WAITING" : "SYNC_REP_WAIT_COMPLETE";
}

SyncRep::SyncRep(Server& server, const Connection& its_standby, SyncRepMode wait_mode,
                 bool dequeues_first)
    : standby(its_standby),
      mode(wait_mode),
      dequeue_first(dequeues_first),
      SyncRepLock(server.system, "SyncRepLock"),
      lsn(server.system, "WalSndCtl.lsn"),
      SyncRepQueue(server.system, "SyncRepQueue"),
      syncRepState(server.system, "syncRepState", server.procs.size()) {}

Lsn SyncRep::SyncRepGetSyncRecPtr(const StandbyReply& reply) const {
  if (mode == SyncRepMode::WAIT_WRITE) return reply.write;
  return mode == SyncRepMode::WAIT_FLUSH ? reply.flush : reply.apply;
}

SIM_FUNCTION(bool, SyncRepWaitForLSN, Backend& me, Lsn lsn) {
  SyncRep& sync_rep = *me.server.sync_rep;
  sim::Cell<SyncRepState>& syncRepState = state_of(me, me.proc.number);

  sync_rep.SyncRepLock.acquire();
  const bool queued = SyncRepQueueInsert(me, lsn);
  sync_rep.SyncRepLock.release();
  if (!queued) return true;

  for (;;) {
    sim::at("top");
    ResetLatch(me.proc.procLatch);
    if (syncRepState.load() == SyncRepState::WAIT_COMPLETE) break;
    if (wait_for_release(me, lsn) == WaitEvent::WL_SOCKET) {
      SyncRepCancelWait(me);
      return false;
    }
  }
  sim::note("released", [] { return "sees SYNC_REP_WAIT_COMPLETE, and stops waiting"; });
  pg_read_barrier("SyncRepWaitForLSN: between the state and the queue");
  sync_rep.SyncRepQueue.look([&](const Queue& queue) {
    const bool detached = std::ranges::count(queue, me.proc.number, &SyncRepWaiter::proc) == 0;
    sim::report(SyncRepWaiterReleased{me, detached});
  });
  syncRepState.store(SyncRepState::NOT_WAITING);
  return true;
}

SIM_FUNCTION(void, SyncRepReleaseWaiters, Backend& me, Lsn lsn) {
  SyncRep& sync_rep = *me.server.sync_rep;
  sync_rep.SyncRepLock.acquire();
  const bool raised = sim::atomic({.operation = "raise", .cell = &sync_rep.lsn}, [&] {
    if (sync_rep.lsn.get() >= lsn) return false;
    sync_rep.lsn.set(lsn);
    return true;
  });
  if (raised) SyncRepWakeQueue(me, lsn);
  sim::at("unlock");
  sync_rep.SyncRepLock.release();
}

}  // namespace walsim::model
