// access/transam/xlogwait.c
#include "model/postgres/postgres.hpp"

namespace walsim::model {

LSNWaiters::LSNWaiters(const Server& server, WaitLSNType its_type)
    : type(its_type),
      minWaitedLSN(server.system, fmt::format("{}minWaitedLSN[{}]", server.prefix, to_string(type)),
                   Lsn{UINT64_MAX}),
      waitersHeap(server.system, fmt::format("{}waitersHeap[{}]", server.prefix, to_string(type))) {
}

WaitLSNState::WaitLSNState(Server& server, const std::vector<WaitLSNType>& types)
    : WaitLSNLock(server.system, server.prefix + "WaitLSNLock"),
      inHeap(server.system, server.prefix + "inHeap", server.procs.size()) {
  server.waitLSNState = this;
  for (const WaitLSNType type : types) {
    if (waiters_for(server, type) == nullptr) waiters.emplace_back(server, type);
  }
}

LSNWaiters* waiters_for(const Server& server, WaitLSNType lsnType) {
  if (server.waitLSNState == nullptr) return nullptr;
  std::deque<LSNWaiters>& all = server.waitLSNState->waiters;
  const auto found = std::ranges::find(all, lsnType, &LSNWaiters::type);
  return found != all.end() ? &*found : nullptr;
}

// What has been replayed counts as written and flushed.
SIM_FUNCTION(Lsn, GetCurrentLSNForWaitType, Backend& me, WaitLSNType lsnType) {
  if (lsnType == WaitLSNType::primary_flush) return GetFlushRecPtr(me);
  Lsn recptr;
  if (lsnType == WaitLSNType::standby_write) recptr = GetWalRcvWriteRecPtr(me);
  if (lsnType == WaitLSNType::standby_flush) recptr = GetWalRcvFlushRecPtr(me).lsn;
  return std::max(recptr, GetXLogReplayRecPtr(me).lsn);
}

// Needs WaitLSNLock, whose release is the barrier behind the store.
SIM_FUNCTION(void, updateMinWaitedLSN, LSNWaiters& waiters) {
  waiters.minWaitedLSN.store(waiters.waitersHeap.look(
      [](const auto& heap) { return heap.empty() ? Lsn{UINT64_MAX} : heap.front().waitLSN; }));
}

SIM_FUNCTION(void, addLSNWaiter, Backend& me, Lsn lsn, WaitLSNType lsnType) {
  WaitLSNState& state = *me.server.waitLSNState;
  LSNWaiters& waiters = *waiters_for(me.server, lsnType);
  LWLockAcquire(state.WaitLSNLock);
  waiters.waitersHeap.store_part([&](std::vector<WaitLSNProcInfo>& heap) {
    const WaitLSNProcInfo procInfo{lsn, me.proc.number};
    heap.insert(std::ranges::upper_bound(heap, procInfo), procInfo);
  });
  sim::note("join", [&] {
    return fmt::format("registers to wait for {} at {}", to_string(lsnType), to_string(lsn));
  });
  state.inHeap[me.proc.index()].store(true);
  updateMinWaitedLSN(waiters);
  LWLockRelease(state.WaitLSNLock);
}

SIM_FUNCTION(void, deleteLSNWaiter, Backend& me, WaitLSNType lsnType) {
  WaitLSNState& state = *me.server.waitLSNState;
  sim::Cell<bool>& inHeap = state.inHeap[me.proc.index()];
  if (!inHeap.load()) return;

  LWLockAcquire(state.WaitLSNLock);
  if (inHeap.load()) {
    LSNWaiters& waiters = *waiters_for(me.server, lsnType);
    waiters.waitersHeap.store_part([&](std::vector<WaitLSNProcInfo>& heap) {
      std::erase_if(heap, [&](const auto& each) { return each.procno == me.proc.number; });
    });
    inHeap.store(false);
    updateMinWaitedLSN(waiters);
  }
  LWLockRelease(state.WaitLSNLock);
}

// With an invalid position, all of them.
SIM_FUNCTION(void, wakeupWaiters, Backend& me, WaitLSNType lsnType, Lsn currentLSN) {
  constexpr Size WAKEUP_PROC_STATIC_ARRAY_SIZE = 16;
  WaitLSNState& state = *me.server.waitLSNState;
  LSNWaiters& waiters = *waiters_for(me.server, lsnType);
  const auto take_some = [&] {
    std::vector<WaitLSNProcInfo>& heap = waiters.waitersHeap.edit();
    std::vector<ProcNumber> taken;
    while (!heap.empty() && taken.size() < WAKEUP_PROC_STATIC_ARRAY_SIZE &&
           (!currentLSN.valid() || heap.front().waitLSN <= currentLSN)) {
      taken.push_back(heap.front().procno);
      heap.erase(heap.begin());
    }
    return taken;
  };

  for (;;) {
    sim::at("next batch");
    LWLockAcquire(state.WaitLSNLock);
    const std::vector<ProcNumber> wakeUpProcs = sim::atomic(
        {.operation = "remove", .cell = &waiters.waitersHeap, .order = sim::Order::plain},
        take_some);
    for (const ProcNumber number : wakeUpProcs) {
      state.inHeap[static_cast<Size>(number)].store(false);
    }
    updateMinWaitedLSN(waiters);
    LWLockRelease(state.WaitLSNLock);

    for (const ProcNumber number : wakeUpProcs) {
      PGPROC& proc = me.server.GetPGProcByNumber(number);
      sim::note("wake", [&] { return "has taken " + proc.name + " off the heap, to wake it"; });
      sim::report(fact::WakeupSent{me, proc});
      SetLatch(proc.procLatch);
    }
    if (wakeUpProcs.size() < WAKEUP_PROC_STATIC_ARRAY_SIZE) return;
  }
}

SIM_FUNCTION(void, WaitLSNWakeup, Backend& me, WaitLSNType lsnType, Lsn currentLSN) {
  const LSNWaiters* waiters = waiters_for(me.server, lsnType);
  if (waiters == nullptr) return;
  const bool may_be_awaited = !currentLSN.valid() || sim::scope([&] {
    pg_memory_barrier("WaitLSNWakeup: before loading minWaitedLSN");
    return waiters->minWaitedLSN.look([&](Lsn least) { return least <= currentLSN; });
  });
  if (may_be_awaited) wakeupWaiters(me, lsnType, currentLSN);
  sim::report(fact::LSNWaitersWoken{me, lsnType});
}

// With no timeout. False if recovery ended before the target was reached.
SIM_FUNCTION(bool, WaitForLSN, Backend& me, WaitLSNType lsnType, Lsn targetLSN) {
  const sim::Cell<bool>& inHeap = me.server.waitLSNState->inHeap[me.proc.index()];
  addLSNWaiter(me, targetLSN, lsnType);

  for (;;) {
    sim::at("top");
    const bool reached =
        sim::scope([&] { return targetLSN <= GetCurrentLSNForWaitType(me, lsnType); });
    if (lsnType != WaitLSNType::primary_flush && !RecoveryInProgress(me)) {
      deleteLSNWaiter(me, lsnType);
      return PromoteIsTriggered(me) && reached;
    }
    if (reached) break;
    CHECK_FOR_INTERRUPTS(me);

    // The position that it was woken for may have gone back since.
    SIM_STEP("register again") {
      if (!inHeap.load()) {
        addLSNWaiter(me, targetLSN, lsnType);
        continue;
      }
    }

    const sim::WhenAtRest still_asleep([&] {
      sim::report(fact::LSNWaiterAsleep{{me, lsnType, targetLSN}, inHeap.get()});
    });
    sim::note("sleep", [&] { return "goes to sleep until WAL reaches " + to_string(targetLSN); });
    WaitEventSetWait({.latch = me.proc.procLatch, .idle = true});
    ResetLatch(me.proc.procLatch);
  }

  deleteLSNWaiter(me, lsnType);
  return true;
}

}  // namespace walsim::model
