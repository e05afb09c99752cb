// replication/syncrep.c, for one synchronous standby.
#pragma once

#include <deque>
#include <string>

#include "model/replication/connection.hpp"
#include "model/server/backend.hpp"

namespace walsim::model {

enum class SyncRepMode : std::uint8_t { WAIT_WRITE, WAIT_FLUSH, WAIT_APPLY };
enum class SyncRepState : std::uint8_t { NOT_WAITING, WAITING, WAIT_COMPLETE };

std::string_view to_string(SyncRepState state);

struct SyncRepWaiter {
  Lsn waitLSN;
  ProcNumber proc{};

  bool operator==(const SyncRepWaiter&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(waitLSN, proc); }
};

// All backends wait in the same mode, so the queues and positions of the others are left out.
struct SyncRep {
  // Call it once all backends have been spawned.
  SyncRep(Server& server, const Connection& its_standby, SyncRepMode wait_mode,
          bool dequeues_first);

  // The position in a reply that counts in this mode.
  [[nodiscard]] Lsn SyncRepGetSyncRecPtr(const StandbyReply& reply) const;

  const Connection& standby;
  const SyncRepMode mode;
  const bool dequeue_first;  // a fix

  sim::Lock SyncRepLock;
  sim::Cell<Lsn> lsn;
  sim::Cell<std::deque<SyncRepWaiter>> SyncRepQueue;  // in order of waitLSN
  sim::CellArray<SyncRepState> syncRepState;          // by ProcNumber
};

// The whole system is at rest, and a backend sleeps until the standby has got to `lsn`.
struct SyncRepWaiterAsleep {
  const Backend& backend;
  Lsn lsn;
};

// A backend has seen SYNC_REP_WAIT_COMPLETE, and goes on without the lock.
struct SyncRepWaiterReleased {
  const Backend& backend;
  bool detached;  // from the queue, as far as the backend can see
};

// Someone cancels the wait if the standby is lost for good. False if so, so that the client gets a
// warning instead of a promise.
extern const sim::Function<bool(Backend& me, Lsn lsn)> SyncRepWaitForLSN;

extern const sim::Function<void(Backend& me, Lsn lsn)> SyncRepReleaseWaiters;

}  // namespace walsim::model
