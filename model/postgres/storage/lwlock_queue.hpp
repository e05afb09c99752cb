// storage/lmgr/lwlock.c: the wait queues of LWLocks, which `lwlock=queued` puts to use.
#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "model/postgres/backend.hpp"

namespace walsim::model {

enum class LWLockWaitState : std::uint8_t { NOT_WAITING, WAITING, PENDING_WAKEUP };

std::string_view to_string(LWLockWaitState state);

struct LWLockWaiter {
  ProcNumber proc{};
  LWLockMode lwWaitMode{};

  bool operator==(const LWLockWaiter&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(proc, lwWaitMode); }
};

// A section under the wait list's lock bit is one step.
struct LWLockWaitList {
  std::vector<LWLockWaiter> waiters;  // LW_FLAG_HAS_WAITERS is set while there are any
  bool wake_in_progress = false;

  bool operator==(const LWLockWaitList&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(waiters, wake_in_progress); }
};

// A lock's holders stay in the cell that it has in any case, where others look for them.
struct QueuedLWLock {
  QueuedLWLock(sim::System& system, const sim::CellBase& its_cell);

  const sim::CellBase& cell;
  std::function<int()> holders;  // as a SharedLWLock counts them
  std::function<void(int)> set_holders;
  std::function<bool()> looks_held;  // a plain load, for a lock with a variable
  sim::Cell<LWLockWaitList> wait_list;
  sim::Cell<Lsn> variable;  // insertingAt, for an insertion lock
};

// The fields of a PGPROC by which it waits for an LWLock.
struct LWLockSleeper {
  LWLockSleeper(sim::System& system, const PGPROC& proc);

  sim::Cell<LWLockWaitState> lwWaiting;
  sim::Cell<int> sem;
};

// All of a server's queues. It is its shmem<LWLockQueues>().
struct LWLockQueues {
  // Null for a lock that has no queue.
  [[nodiscard]] QueuedLWLock* find(const sim::CellBase& cell);

  std::deque<QueuedLWLock> locks;
  std::deque<LWLockSleeper> sleepers;  // by ProcNumber
};

LWLockSleeper& sleeper_of(Server& server, ProcNumber number);

extern const sim::Function<bool(QueuedLWLock& lock, LWLockMode mode)> LWLockAttemptLock;
extern const sim::Function<void(Backend& me, QueuedLWLock& lock, LWLockMode mode)> LWLockQueueSelf;
extern const sim::Function<void(Backend& me, QueuedLWLock& lock)> LWLockDequeueSelf;
extern const sim::Function<void(Backend& me, QueuedLWLock& lock)> LWLockWakeup;
extern const sim::Function<void(Backend& me, const std::vector<ProcNumber>& wakeup)>
    wake_lock_waiters;
extern const sim::Function<void(Backend& me)> sleep_on_semaphore;
extern const sim::Function<void(QueuedLWLock& lock)> clear_wake_in_progress;
extern const sim::Function<std::optional<Lsn>(const QueuedLWLock& lock)> LWLockConflictsWithVar;

// Each stands for the function whose name it begins with.
extern const sim::Function<bool(Backend& me, QueuedLWLock& lock, LWLockMode mode)>
    LWLockAcquireQueued;
extern const sim::Function<bool(Backend& me, QueuedLWLock& lock)> LWLockAcquireOrWaitQueued;
extern const sim::Function<void(Backend& me, QueuedLWLock& lock)> LWLockReleaseQueued;
extern const sim::Function<void(Backend& me, QueuedLWLock& lock, Lsn val)> LWLockUpdateVarQueued;
extern const sim::Function<std::optional<Lsn>(Backend& me, QueuedLWLock& lock, Lsn oldval)>
    LWLockWaitForVarQueued;

}  // namespace walsim::model
