// What must happen in the end, and how soon.
#include <algorithm>
#include <limits>

#include "properties/topic.hpp"
#include "properties/waiters.hpp"
#include "sim/process/obligation.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;
using sim::Tickets;
using TicketCell = sim::Cell<Tickets>;

// For one kind of walsender. A ticket is a position up to which they may send. It opens when that
// is published, and a walsender has acted on it once it has sent that far or found that it needs
// more. The publisher's steps count until its WalSndWakeup() has returned. A walsender owes nothing
// while it is away; when it comes, it owes all that is published.
class WakeupClock {
 public:
  WakeupClock(ServerView& server, BackendType kind)
      : server_(server),
        kind_(kind),
        published_(ghost_until_crash(server, name("limit"), sendable_wal(server, kind))),
        unsent_(server.processes.size()),
        unannounced_(server.processes.size()) {
    add_obligations();
    on<PositionPublished>(server, [this](const auto& event) { publish(event.process); });
    on<WalSent>(server, [this](const auto& event) { serve(event.process, event.end); });
    on<WalSenderCaughtUp>(server,
                          [this](const auto& event) { serve(event.process, event.wanted - 1); });
    on<WalSenderAttends>(server, [this](const auto& event) { attend(event.process, event.from); });
    on<ErrorRaised>(server, [this](const auto& event) { excuse(event.process); });
    on<WalSenderDone>(server, [this](const auto& event) { excuse(event.process); });
    on<ClientStalled>(server, [this](const auto& event) { excuse(event.process); });
    on<WalSendersWoken>(server, [this](const auto& event) {
      publish_held_stores(event.process);
      const bool woken = kind_ == BackendType::physical_sender ? event.physical : event.logical;
      if (TicketCell* cell = unannounced_[event.process.index()]; cell && woken) cell->set({});
    });
    // A search lets that timer run out again and again, which would keep a walsender busy for ever.
    server.system.on<StatusRepeated>([this](const StatusRepeated& event) {
      const StandbyRole& role = *event.server.standby_role;
      if (role.primary == &server_) excuse(*role.walsender);
    });
  }

 private:
  static constexpr Tickets kAway{std::numeric_limits<sim::Ticket>::max(),
                                 std::numeric_limits<sim::Ticket>::max()};

  [[nodiscard]] std::string name(const std::string& what) const {
    return (kind_ == BackendType::physical_sender ? "physical_" : "logical_") + what;
  }

  void add_obligations() {
    std::vector<sim::Helper> wakers;
    for (const ProcessView* waker : server_.processes) {
      if (waker->is_walsender()) continue;
      TicketCell& cell = ghost_of(server_, *waker, name("unannounced"));
      unannounced_[waker->index()] = &cell;
      wakers.push_back({waker->id, &cell});
    }
    for (const ProcessView* sender : server_.processes) {
      if (sender->type != kind_) continue;
      TicketCell& cell =
          ghost_of(server_, *sender, "unsent", server_.starts_late(*sender) ? kAway : Tickets{});
      unsent_[sender->index()] = &cell;
      sim::Liveness::of(server_.system)
          .obligations.push_back(
              {"bounded-wakeup", sim::Deadline::bounded, sender->id, &cell,
               [](sim::Ticket lsn) { return "act on the WAL up to " + to_string(Lsn{lsn}); },
               wakers, server_.promises.wakeup_steps});
    }
  }

  void publish(const ProcessView& publisher) {
    const Tickets fresh{published_.get().value, sendable_wal(server_, kind_).value};
    if (fresh.empty()) return;
    published_.set(Lsn{fresh.upto});
    for (TicketCell* cell : unsent_) {
      if (cell != nullptr && cell->get() != kAway) cell->set(cell->get().with(fresh));
    }
    if (TicketCell* cell = unannounced_[publisher.index()]) cell->set(cell->get().with(fresh));
  }

  // A position that was held in a store buffer reaches memory without an event.
  void publish_held_stores(const ProcessView& observer) {
    if (sim::current->processor != nullptr) publish(observer);
  }

  void serve(const ProcessView& sender, Lsn upto) {
    TicketCell* cell = unsent_[sender.index()];
    if (cell == nullptr) return;
    publish_held_stores(sender);
    cell->set(cell->get().without_those_upto(upto.value));
  }

  void attend(const ProcessView& sender, Lsn from) {
    TicketCell* cell = unsent_[sender.index()];
    if (cell == nullptr || cell->get() != kAway) return;
    cell->set(Tickets{}.with({from.value, published_.get().value}));
  }

  void excuse(const ProcessView& sender) {
    if (TicketCell* cell = unsent_[sender.index()]) cell->set(kAway);
  }

  ServerView& server_;
  BackendType kind_;
  sim::Cell<Lsn>& published_;
  std::vector<TicketCell*> unsent_;       // by ProcNumber, for walsenders of this kind
  std::vector<TicketCell*> unannounced_;  // by ProcNumber, for all but walsenders
};

void watch_latency(ServerView& server) {
  for (const BackendType kind : {BackendType::physical_sender, BackendType::logical_sender}) {
    if (server.has(kind)) server.system.make<WakeupClock>(server, kind);
  }
  if (has_waiters(server)) time_waiters(server);
  const auto is_late = [&](const ProcessView* each) {
    return each->is_walsender() && server.starts_late(*each);
  };
  if (std::ranges::any_of(server.processes, is_late)) {
    leave_unjudged(server.system, "bounded-wakeup", "how long a walsender takes to be started");
  }
  if (is_primary(server) && !standbys_of(server.system).empty()) {
    leave_unjudged(server.system, "bounded-wakeup",
                   "the delay that a standby's periodic replies add");
  }
  if (server.config.faults.consumer_stalls) {
    leave_unjudged(server.system, "bounded-wakeup", "a walsender while its client stalls");
  }
}

bool is_woken_by_wal(const ServerView& server) {
  return has_walsenders(server) || has_waiters(server);
}

void watch_broadcasts(ServerView& server) {
  std::vector<TicketCell*> broadcasting;
  for (const ProcessView* proc : server.processes) {
    TicketCell& cell = *broadcasting.emplace_back(&ghost_of(server, *proc, "broadcasting"));
    sim::Liveness::of(server.system)
        .obligations.push_back({"broadcast-terminates", sim::Deadline::eventually, proc->id, &cell,
                                [](sim::Ticket) { return "finish its broadcast"; }});
  }
  const auto mark = [&broadcasting](Tickets tickets) {
    return [broadcasting, tickets](const auto& event) {
      broadcasting[event.process.index()]->set(tickets);
    };
  };
  on<BroadcastBegun>(server, mark(Tickets::one()));
  on<BroadcastEnded>(server, mark({}));
}

const sim::Register<sim::Property> liveness_properties{
    property_about({is_whole, is_woken_by_wal, kWalSenders.absence}, "bounded-wakeup",
                   "A walsender or a waiter acts on a flush within a bounded number of steps, "
                   "without a timeout",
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
