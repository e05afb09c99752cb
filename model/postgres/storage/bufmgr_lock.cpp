// storage/buffer/bufmgr.c: the content lock. Without its middle mode it is the LWLock of 18.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

SIM_FUNCTION(void, BufferLockAcquire, BufferUser& me, BufferDesc& buf, BufferLockMode mode) {
  for (;;) {
    sim::at("attempt");
    if (!BufferLockAttempt(me, buf, mode)) return;

    // The holder may have left before it could see this process in the queue.
    BufferLockQueueSelf(me, buf, mode);
    if (!BufferLockAttempt(me, buf, mode)) return BufferLockDequeueSelf(me, buf);

    sim::report(fact::ContentLockAwaited{me.backend, mode});
    {
      const sim::WhenAtRest still_asleep([&] {
        sim::report(fact::ContentLockWaiterAsleep{me.backend, buf, mode, buf.state.get().lock});
      });
      PGSemaphoreLock(me);
    }
    update_state(buf, AtomicsFor::content_lock,
                 [](BufferState& state) { state.BM_LOCK_WAKE_IN_PROGRESS = false; });
  }
}

SIM_FUNCTION(void, BufferLockUnlock, BufferUser& me, BufferDesc& buf) {
  const BufferLockMode mode = me.lockmode.get();
  const std::optional<bool> wake_exclusive =
      update_state(buf, AtomicsFor::content_lock, [&](BufferState& state) {
        --state.lock[mode];
        return BufferLockProcessRelease(mode, state);
      });
  now_holds(me, buf, BufferLockMode::unlock);
  sim::at("released", wake_exclusive);
  if (wake_exclusive) BufferLockWakeup(me, buf, *wake_exclusive);
}

// True if the caller must wait.
SIM_FUNCTION(bool, BufferLockAttempt, BufferUser& me, BufferDesc& buf, BufferLockMode mode) {
  return update_state(buf, AtomicsFor::content_lock, [&](BufferState& state) {
    LockCounts& lock = state.lock;
    bool lock_free = lock.exclusive == 0;
    if (mode != BufferLockMode::share) lock_free = lock_free && lock.share_exclusive == 0;
    if (mode == BufferLockMode::exclusive) lock_free = lock_free && lock.share == 0;
    if (!lock_free) return true;

    ++lock[mode];
    now_holds(me, buf, mode, state.BM_IO_IN_PROGRESS);
    return false;
  });
}

SIM_FUNCTION(void, BufferLockQueueSelf, BufferUser& me, BufferDesc& buf, BufferLockMode mode) {
  with_header_lock(buf, [&](BufferState& state) {
    sim::report(fact::BufferAtomics{AtomicsFor::content_lock, 1});
    state.BM_LOCK_HAS_WAITERS = true;
    buf.lock_waiters.edit().push_back({me.backend.proc.number, mode});
  });
  sim::note("queue", [&] {
    return fmt::format("joins the queue for the {} lock on {}", to_string(mode), buf.name);
  });
}

SIM_FUNCTION(void, BufferLockDequeueSelf, BufferUser& me, BufferDesc& buf) {
  const bool on_waitlist = with_header_lock(buf, [&](BufferState& state) {
    std::vector<LockWaiter>& waiters = buf.lock_waiters.edit();
    const auto removed = std::erase_if(
        waiters, [&](const LockWaiter& waiter) { return waiter.proc == me.backend.proc.number; });
    if (waiters.empty() && std::exchange(state.BM_LOCK_HAS_WAITERS, false)) {
      sim::report(fact::BufferAtomics{AtomicsFor::content_lock, 1});
    }
    return removed != 0;
  });
  if (on_waitlist) return;

  // Somebody is waking this process already, and that wakeup must be used up.
  update_state(buf, AtomicsFor::content_lock,
               [](BufferState& state) { state.BM_LOCK_WAKE_IN_PROGRESS = false; });
  PGSemaphoreLock(me);
}

// In queue order: one exclusive waiter, or all share waiters and at most one share-exclusive.
SIM_FUNCTION(void, BufferLockWakeup, BufferUser& me, BufferDesc& buf, bool wake_exclusive) {
  using enum BufferLockMode;
  const std::vector<ProcNumber> wakeup = with_header_lock(buf, [&](BufferState& state) {
    std::vector<LockWaiter>& waiters = buf.lock_waiters.edit();
    std::vector<ProcNumber> taken;
    bool may_wake_exclusive = wake_exclusive;
    bool wake_share_exclusive = true;
    for (auto waiter = waiters.begin(); waiter != waiters.end();) {
      const BufferLockMode mode = waiter->lwWaitMode;
      if ((mode == exclusive && !may_wake_exclusive) ||
          (mode == share_exclusive && !wake_share_exclusive)) {
        ++waiter;
        continue;
      }
      taken.push_back(waiter->proc);
      waiter = waiters.erase(waiter);
      if (mode == exclusive) break;
      may_wake_exclusive = false;
      if (mode == share_exclusive) wake_share_exclusive = false;
    }
    state.BM_LOCK_WAKE_IN_PROGRESS = !taken.empty();
    if (waiters.empty()) state.BM_LOCK_HAS_WAITERS = false;
    return taken;
  });

  for (const ProcNumber waiter : wakeup) {
    PGSemaphoreUnlock(me, waiter);
    sim::note("wake", [&] {
      return fmt::format("wakes {}, which waits for {}",
                         me.backend.server.GetPGProcByNumber(waiter).name, buf.name);
    });
  }
}

// Whether to call BufferLockWakeup(), and with what. It runs inside the step that releases.
SIM_INLINE_FUNCTION(std::optional<bool>, BufferLockProcessRelease, BufferLockMode mode,
                    const BufferState& lockstate) {
  if (!lockstate.BM_LOCK_HAS_WAITERS || lockstate.BM_LOCK_WAKE_IN_PROGRESS) return std::nullopt;
  if (lockstate.lock == LockCounts{}) return true;
  if (mode == BufferLockMode::share_exclusive) return false;
  return std::nullopt;
}

// Trades a share lock for share-exclusive, unless another process has that. Never waits.
SIM_FUNCTION(bool, SharedBufferBeginSetHintBits, BufferUser& me, BufferDesc& buf) {
  if (me.lockmode != BufferLockMode::share) return true;

  // A process that finds the mode taken has only read the state.
  const bool upgraded = buf.state.update([](BufferState& state) {
    if (state.lock.exclusive != 0 || state.lock.share_exclusive != 0) return false;
    sim::report(fact::BufferAtomics{AtomicsFor::upgrade, 1});
    --state.lock.share;
    ++state.lock.share_exclusive;
    return true;
  });
  if (upgraded) {
    now_holds(me, buf, BufferLockMode::share_exclusive);
  } else {
    note_buffer("hint", buf, "sets no hint on {}, as another process has it share-exclusive");
  }
  return upgraded;
}

void now_holds(BufferUser& me, const BufferDesc& buf, BufferLockMode mode, bool during_io) {
  const BufferLockMode before = me.lockmode.peek();
  me.lockmode = mode;
  sim::note("lock", [&] {
    if (mode == BufferLockMode::unlock) {
      return fmt::format("releases its {} lock on {}", to_string(before), buf.name);
    }
    return fmt::format("{} the {} lock on {}",
                       before == BufferLockMode::unlock ? "takes" : "upgrades to", to_string(mode),
                       buf.name);
  });
  sim::report(fact::ContentLockChanged{me.backend, buf, before, mode, during_io});
}

// port/posix_sema.c

SIM_INLINE_FUNCTION(void, PGSemaphoreLock, const BufferUser& me) {
  sim::Cell<bool>& sema = me.pool.semaphores[me.backend.proc.index()];
  sim::atomic({.operation = "sem_wait", .cell = &sema, .ready = [&] { return sema.get(); }},
              [&] { sema.set(false); });
}

SIM_INLINE_FUNCTION(void, PGSemaphoreUnlock, const BufferUser& me, ProcNumber proc) {
  sim::Cell<bool>& sema = me.pool.semaphores[static_cast<Size>(proc)];
  sim::atomic({.operation = "sem_post", .cell = &sema}, [&] { sema.set(true); });
}

}  // namespace walsim::model
