// replication/syncrep.c, for one synchronous standby.
#pragma once

#include <deque>
#include <string_view>

#include "model/postgres/backend.hpp"
#include "model/postgres/replication/connection.hpp"

namespace walsim::model {

enum class SyncRepState : std::uint8_t { NOT_WAITING, WAITING, WAIT_COMPLETE };

std::string_view to_string(SyncRepState state);

struct SyncRepWaiter {
  Lsn waitLSN;
  ProcNumber proc{};

  bool operator==(const SyncRepWaiter&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(waitLSN, proc); }
};

// The shared memory of synchronous replication. All backends wait in the same mode, so the queues
// and positions of the others are left out.
struct SyncRep {
  using Queue = std::deque<SyncRepWaiter>;

  // Plain stores, which a store buffer can hold.
  struct UnlinkFirst {
    void operator()(Queue& queue) const { queue.pop_front(); }
    [[nodiscard]] static std::tuple<> fields() { return {}; }
  };

  // Call it once all backends have been spawned.
  SyncRep(Server& server, const Connection& its_standby);

  const Connection& standby;
  bool clients_cancel = false;  // at any time, and not only once the standby is lost for good
  sim::Lock SyncRepLock;
  sim::Cell<Lsn> lsn;                         // how far the standby has confirmed
  sim::Cell<Queue> SyncRepQueue;              // in order of waitLSN
  sim::CellArray<SyncRepState> syncRepState;  // by ProcNumber
};

extern const sim::Function<Lsn(const Backend& me, const StandbyReply& reply)> SyncRepGetSyncRecPtr;
extern const sim::Function<bool(Backend& me, Lsn lsn)> SyncRepWaitForLSN;
extern const sim::Function<bool(Backend& me, Lsn lsn)> SyncRepQueueInsert;
extern const sim::Function<void(Backend& me)> SyncRepCancelWait;
extern const sim::Function<void(Backend& me, Lsn lsn)> SyncRepReleaseWaiters;
extern const sim::Function<void(Backend& me, Lsn lsn)> SyncRepWakeQueue;
extern const sim::Function<void(Backend& me, const PGPROC& proc)> dlist_delete_thoroughly;

}  // namespace walsim::model
