// How processes exclude and wake each other: spinlocks, barriers, LWLocks, latches and condition
// variables.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/wal/facts.hpp"
#include "sim/process/lock.hpp"
#include "sim/process/memory/barrier.hpp"

namespace walsim::model {

struct Backend;
struct ReplicationSlot;
struct Server;

// A spinlock section is a single step. `cell` is the main thing that it protects.
template <class Block>
auto spinlocked(const sim::CellBase& cell, const Block& block) {
  return sim::atomic({.operation = "spinlock", .cell = &cell, .work = sim::Work::spinlock}, block);
}

template <class T>
T spinlocked_read(const sim::Cell<T>& cell) {
  return spinlocked(cell, [&] { return cell.get(); });
}

template <class T>
void spinlocked_raise(sim::Cell<T>& cell, T value) {
  spinlocked(cell, [&] {
    if (cell.get() < value) cell.set(value);
  });
}

// `site` is a string literal, "Function: where", by which `without_barrier` knows the barrier.
#define pg_read_barrier(site) ::walsim::sim::named_barrier<::walsim::sim::Fence::read, site>()
#define pg_write_barrier(site) ::walsim::sim::named_barrier<::walsim::sim::Fence::write, site>()
#define pg_memory_barrier(site) ::walsim::sim::named_barrier<::walsim::sim::Fence::full, site>()

// An LWLock is a sim::Lock, unless it is taken in both modes or has a variable.
using SharedLWLock = sim::Cell<int>;  // how many share it, or -1
enum LWLockMode : std::uint8_t { LW_EXCLUSIVE, LW_SHARED, LW_WAIT_UNTIL_FREE };

// An insertion lock, with its variable.
struct WALInsertLock {
  bool held = false;
  Lsn insertingAt{};  // while invalid, the holder could be anywhere

  bool operator==(const WALInsertLock&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(held, insertingAt); }
};

std::string to_string(const WALInsertLock& lock);

extern const sim::Function<void(sim::Lock& lock)> LWLockAcquire;
extern const sim::Function<void(sim::Lock& lock)> LWLockRelease;
extern const sim::Function<bool(sim::Lock& lock)> LWLockAcquireOrWait;
extern const sim::Function<void(SharedLWLock& lock, LWLockMode mode)> LWLockAcquireInMode;
extern const sim::Function<void(SharedLWLock& lock)> LWLockReleaseInMode;
extern const sim::Function<bool(sim::Cell<WALInsertLock>& lock)> LWLockAcquireWithVar;
extern const sim::Function<void(sim::Cell<WALInsertLock>& lock, Lsn val)> LWLockUpdateVar;
extern const sim::Function<void(sim::Cell<WALInsertLock>& lock)> LWLockReleaseClearVar;
extern const sim::Function<Lsn(const sim::Cell<WALInsertLock>& lock, Lsn upto, Lsn limit)>
    LWLockWaitForVar;

struct Latch {
  Latch(sim::System& system, const std::string& name);

  void OwnLatch(sim::ProcessId owner);

  sim::Cell<bool> is_set;
  sim::Cell<bool> maybe_sleeping;
  sim::Cell<bool> signal_pending;  // a SIGURG that the owner has not drained
};

// What can end one wait. It owns nothing, so build it in the call that waits.
struct WaitEventSet {
  Latch& latch;
  const sim::Timer* timeout = nullptr;
  sim::FunctionRef<bool()> socket_ready{};
  bool idle = false;  // the process has no work left, so sleeping for ever is no deadlock
};

enum class WaitEvent : std::uint8_t { WL_LATCH_SET, WL_SOCKET, WL_TIMEOUT };

// One step, which blocks until `wakeup` is set, which counts as the latch, or something else ends
// the wait. If it `drains`, it clears `wakeup`.
WaitEvent epoll_wait(const WaitEventSet& set, sim::Cell<bool>& wakeup, bool drains);

extern const sim::Function<void(Latch& latch)> SetLatch;
extern const sim::Function<void(Latch& latch)> ResetLatch;
extern const sim::Function<WaitEvent(const WaitEventSet& set)> WaitEventSetWait;
extern const sim::Function<std::optional<WaitEvent>(const WaitEventSet& set)> WaitEventSetWaitBlock;

// The flags that signal handlers set.
struct PendingSignals {
  bool terminate = false;     // SIGTERM; for the checkpointer, the request to shut WAL down
  bool got_STOPPING = false;  // walsenders
  bool got_SIGUSR2 = false;   // walsenders

  bool operator==(const PendingSignals&) const = default;
};

enum class ProcessState : std::uint8_t { running, WALSNDSTATE_STOPPING, exited };

std::string to_string(const PendingSignals& signals);
std::string_view to_string(ProcessState state);

// What a process has only on a server that the scenario stops.
struct ProcSignals {
  ProcSignals(sim::System& system, const ProcessView& process);

  sim::Cell<PendingSignals> pending;
  sim::Cell<ProcessState> state;
};

// What other processes know of a backend. The server owns it, and it stays through crashes.
struct PGPROC : ProcessView {
  PGPROC(sim::System& system, ProcessView process)
      : ProcessView(std::move(process)), procLatch(system, name + ".latch") {}

  // Makes `its_slot` the process's MyReplicationSlot, before the run starts.
  ReplicationSlot& give(ReplicationSlot& its_slot) {
    has_slot = true;
    return *(slot = &its_slot);
  }

  Latch procLatch;
  ReplicationSlot* slot = nullptr;
  std::optional<ProcSignals> signals;
};

// A signal is named by the flag that its handler sets.
using Signal = bool PendingSignals::*;

extern const sim::Function<void(PGPROC& proc, Signal signal)> SendProcSignal;
extern const sim::Function<bool(const Backend& me, Signal signal)> is_pending;
extern const sim::Function<void(Backend& me)> CHECK_FOR_INTERRUPTS;
extern const sim::Function<void(Backend& me)> proc_exit;

// Its wait list, oldest waiter first. The spinlock is a step on that cell.
struct ConditionVariable {
  ConditionVariable(sim::System& system, std::string name) : wakeup(system, std::move(name)) {}

  // These are no steps: they need the variable's spinlock.
  [[nodiscard]] bool contains(const PGPROC& proc) const;
  std::optional<ProcNumber> pop_head();

  WaitList wakeup;
};

extern const sim::Function<void(Backend& me, ConditionVariable& cv)> ConditionVariableInit;
extern const sim::Function<void(Backend& me, ConditionVariable& cv)>
    ConditionVariablePrepareToSleep;
extern const sim::Function<void(Backend& me, ConditionVariable& cv)> ConditionVariableSleep;
extern const sim::Function<void(Backend& me, ConditionVariable& cv)> ConditionVariableCancelSleep;
extern const sim::Function<void(Backend& me, ConditionVariable& cv)> ConditionVariableSignal;
extern const sim::Function<void(Backend& me, ConditionVariable& cv)> ConditionVariableBroadcast;
extern const sim::Function<void(Backend& me, const ConditionVariable& cv, ProcNumber waiter)>
    wake_waiter;

// Tells the search that processes which can trade places may stand in this list.
void declare_wait_list(const Server& server, const ConditionVariable& cv);

}  // namespace walsim::model
