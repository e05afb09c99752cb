// access/transam/xlogwait.c: backends that wait for a position, as WAIT FOR does.
#pragma once

#include <deque>
#include <vector>

#include "model/postgres/backend.hpp"

namespace walsim::model {

// A waiter's entry in the heap.
struct WaitLSNProcInfo {
  Lsn waitLSN;
  ProcNumber procno{};

  auto operator<=>(const WaitLSNProcInfo&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(waitLSN, procno); }
};

// What there is for each WaitLSNType.
struct LSNWaiters {
  LSNWaiters(const Server& server, WaitLSNType its_type);

  WaitLSNType type;
  sim::Cell<Lsn> minWaitedLSN;
  sim::Cell<std::vector<WaitLSNProcInfo>> waitersHeap;  // in order
};

// The shared memory of WAIT FOR. The server points to it, so it must not move.
struct WaitLSNState {
  // Call it once the waiters have been spawned, with the types that they use.
  WaitLSNState(Server& server, const std::vector<WaitLSNType>& types);

  sim::Lock WaitLSNLock;
  std::deque<LSNWaiters> waiters;
  sim::CellArray<bool> inHeap;  // by ProcNumber
};

// Null if no backend of the server ever waits for that position. Nobody then takes a step for it.
LSNWaiters* waiters_for(const Server& server, WaitLSNType lsnType);

extern const sim::Function<Lsn(Backend& me, WaitLSNType lsnType)> GetCurrentLSNForWaitType;
extern const sim::Function<void(LSNWaiters& waiters)> updateMinWaitedLSN;
extern const sim::Function<void(Backend& me, Lsn lsn, WaitLSNType lsnType)> addLSNWaiter;
extern const sim::Function<void(Backend& me, WaitLSNType lsnType)> deleteLSNWaiter;
extern const sim::Function<void(Backend& me, WaitLSNType lsnType, Lsn currentLSN)> wakeupWaiters;
extern const sim::Function<void(Backend& me, WaitLSNType lsnType, Lsn currentLSN)> WaitLSNWakeup;
extern const sim::Function<bool(Backend& me, WaitLSNType lsnType, Lsn targetLSN)> WaitForLSN;

}  // namespace walsim::model
