// What must happen in the end, and how soon.
#include <algorithm>
#include <limits>

#include "model/ipc/events.hpp"
#include "model/replication/sendable.hpp"
#include "model/replication/wakeup.hpp"
#include "model/replication/walsender.hpp"
#include "model/server/elog.hpp"
#include "model/standby/events.hpp"
#include "properties/on_server.hpp"
#include "properties/subject.hpp"
#include "sim/run/obligation.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using sim::Tickets;
using TicketCell = sim::Cell<Tickets>;

sim::ProcessId id_of(const PGPROC& proc) { return proc.procLatch.is_set.owner().value(); }

TicketCell& ghost_of(Server& server, const PGPROC& proc, const std::string& name,
                     Tickets initial = {}) {
  auto& cell =
      server.ShmemInitStruct<TicketCell>(server.system, "ghost." + proc.name + "." + name, initial);
  cell.belongs_to(id_of(proc));
  return cell;
}

// For one kind of walsender. A ticket is a position up to which they may send. It opens when that
// is published, and a walsender has acted on it once it has sent that far or found that it needs
// more. The publisher's steps count until its WalSndWakeup() has returned. A walsender owes nothing
// while it is away; when it comes, it owes all that is published.
class WakeupClock {
 public:
  WakeupClock(Server& server, ReplicationKind kind)
      : server_(server),
        kind_(kind),
        published_(server.ShmemInitStruct<sim::Cell<Lsn>>(
            server.system, ghost_name(server, name("limit")), sendable_wal(server, kind))),
        unsent_(server.procs.size()),
        unannounced_(server.procs.size()) {
    add_obligations();
    on<PositionPublished>(server, [this](const auto& event) { publish(event.backend); });
    on<WalSent>(server, [this](const auto& event) { serve(event.backend, event.end); });
    on<WalSenderCaughtUp>(server,
                          [this](const auto& event) { serve(event.backend, event.wanted - 1); });
    on<WalSenderAttends>(server, [this](const auto& event) { attend(event.backend, event.from); });
    on<ErrorRaised>(server, [this](const auto& event) { excuse(event.backend.proc); });
    on<ClientStalled>(server, [this](const auto& event) { excuse(event.backend.proc); });
    on<WalSendersWoken>(server, [this](const auto& event) {
      publish_held_stores(event.backend);
      const bool woken = kind_ == ReplicationKind::physical ? event.physical : event.logical;
      if (TicketCell* cell = unannounced_[number(event.backend)]; cell && woken) cell->set({});
    });
    if (is_standby(server)) return;
    // A search lets that timer run out again and again, which would keep a walsender busy for ever.
    server.system.on<StatusRepeated>([this](const StatusRepeated& event) {
      excuse(*event.backend.server.standby->walsenderProc);
    });
  }

 private:
  static constexpr Tickets kAway{std::numeric_limits<sim::Ticket>::max(),
                                 std::numeric_limits<sim::Ticket>::max()};

  static Size number(const Backend& backend) { return static_cast<Size>(backend.proc.number); }

  [[nodiscard]] std::string name(const std::string& what) const {
    return (kind_ == ReplicationKind::physical ? "physical_" : "logical_") + what;
  }

  void add_obligations() {
    const std::vector<WalSnd>& walsnds = server_.WalSndCtl.walsnds;
    std::vector<sim::Helper> wakers;
    for (const auto& proc : server_.procs) {
      if (std::ranges::count(walsnds, proc.get(), &WalSnd::proc) != 0) continue;
      TicketCell& cell = ghost_of(server_, *proc, name("unannounced"));
      unannounced_[static_cast<Size>(proc->number)] = &cell;
      wakers.push_back({id_of(*proc), &cell});
    }
    for (const WalSnd& walsnd : walsnds) {
      if (walsnd.kind != kind_) continue;
      TicketCell& cell = ghost_of(server_, *walsnd.proc, "unsent",
                                  starts_late(server_, *walsnd.proc) ? kAway : Tickets{});
      unsent_[static_cast<Size>(walsnd.proc->number)] = &cell;
      sim::Liveness::of(server_.system)
          .obligations.push_back(
              {"bounded-wakeup", sim::Deadline::bounded, id_of(*walsnd.proc), &cell,
               [](sim::Ticket lsn) { return "act on the WAL up to " + to_string(Lsn{lsn}); },
               wakers, server_.config.wakeup_step_limit});
    }
  }

  void publish(const Backend& publisher) {
    const Tickets fresh{published_.get().value, sendable_wal(server_, kind_).value};
    if (fresh.empty()) return;
    published_.set(Lsn{fresh.upto});
    for (TicketCell* cell : unsent_) {
      if (cell != nullptr && cell->get() != kAway) cell->set(cell->get().with(fresh));
    }
    if (TicketCell* cell = unannounced_[number(publisher)]) cell->set(cell->get().with(fresh));
  }

  // A position that was held in a store buffer reaches memory without an event.
  void publish_held_stores(const Backend& observer) {
    if (sim::current->processor != nullptr) publish(observer);
  }

  void serve(const Backend& sender, Lsn upto) {
    TicketCell* cell = unsent_[number(sender)];
    if (cell == nullptr) return;
    publish_held_stores(sender);
    cell->set(cell->get().without_those_upto(upto.value));
  }

  void attend(const Backend& sender, Lsn from) {
    TicketCell* cell = unsent_[number(sender)];
    if (cell == nullptr || cell->get() != kAway) return;
    cell->set(Tickets{}.with({from.value, published_.get().value}));
  }

  void excuse(const PGPROC& sender) {
    if (TicketCell* cell = unsent_[static_cast<Size>(sender.number)]) cell->set(kAway);
  }

  Server& server_;
  ReplicationKind kind_;
  sim::Cell<Lsn>& published_;
  std::vector<TicketCell*> unsent_;       // by ProcNumber, for walsenders of this kind
  std::vector<TicketCell*> unannounced_;  // by ProcNumber, for all but walsenders
};

void watch_latency(Server& server) {
  for (const ReplicationKind kind : {ReplicationKind::physical, ReplicationKind::logical}) {
    if (std::ranges::count(server.WalSndCtl.walsnds, kind, &WalSnd::kind) == 0) continue;
    server.system.make<WakeupClock>(server, kind);
  }
  const auto is_late = [&](const WalSnd& walsnd) { return starts_late(server, *walsnd.proc); };
  if (std::ranges::any_of(server.WalSndCtl.walsnds, is_late)) {
    leave_unjudged(server.system, "bounded-wakeup", "how long a walsender takes to be started");
  }
  if (is_primary(server) && server.system.find<Standby>() != nullptr) {
    leave_unjudged(server.system, "bounded-wakeup",
                   "the delay that a standby's periodic replies add");
  }
  if (server.config.faults.consumer_stalls) {
    leave_unjudged(server.system, "bounded-wakeup", "a walsender while its client stalls");
  }
}

void watch_broadcasts(Server& server) {
  std::vector<TicketCell*> broadcasting;
  for (const auto& proc : server.procs) {
    TicketCell& cell = *broadcasting.emplace_back(&ghost_of(server, *proc, "broadcasting"));
    sim::Liveness::of(server.system)
        .obligations.push_back({"broadcast-terminates", sim::Deadline::eventually, id_of(*proc),
                                &cell, [](sim::Ticket) { return "finish its broadcast"; }});
  }
  const auto mark = [&broadcasting](Tickets tickets) {
    return [broadcasting, tickets](const auto& event) {
      broadcasting[static_cast<Size>(event.backend.proc.number)]->set(tickets);
    };
  };
  on<BroadcastBegun>(server, mark(Tickets::one()));
  on<BroadcastEnded>(server, mark({}));
}

const sim::Register<sim::Property> liveness_properties{
    property_about(
        kWalSenders, "bounded-wakeup",
        "A walsender acts on a flush within a bounded number of steps, without a timeout",
        watch_latency),
    {"broadcast-terminates", "A broadcast ends, under weak fairness",
     on_every_server(watch_broadcasts)},
    {"comes-to-rest", "A system with no new work falls asleep, under weak fairness",
     [](sim::System& system) {
       sim::Liveness::of(system).rest_property = "comes-to-rest";
       return true;
     }},
};

}  // namespace
}  // namespace walsim::properties
