// The clients of a ClusterRun that write, and the one that asks how far the WAL is flushed.
#include <fmt/core.h>

#include "real/judges/slots.hpp"
#include "real/run/cluster_run.hpp"
#include "real/run/inserter.hpp"

namespace walsim::real {
namespace {

using Kind = Chore::Kind;

}  // namespace

Node& ClusterRun::await_primary() {
  wait_until("connect", [&] { return primary->is_open && !primary->is_standby; });
  return *primary;
}

void ClusterRun::make_slots(Session& session) {
  const Consumer::Sources sources{*this, files_.written, ledger_};
  for (const Sender kind : setup.walsenders) {
    consumers_.emplace_back(sources, nodes[0], fmt::format("walsender{}", consumers_.size() + 1),
                            kind);
  }
  for (Size i = 1; i <= setup.readers; ++i)
    consumers_.emplace_back(sources, nodes[0], fmt::format("reader{}", i), std::nullopt);
  for (const Consumer& each : consumers_)
    session.query(
        slot_creation(each.name, each.is_physical() ? Sender::physical : Sender::logical));

  if (setup.standby_walsenders > 0 && server.installation.major < kFirstMajorToDecodeOnStandby)
    throw sim::InputError("standby_walsenders needs PostgreSQL 16 or later");
  for (Size i = 1; i <= setup.standby_walsenders; ++i) {
    const Consumer& consumer =
        consumers_.emplace_back(sources, nodes[1], fmt::format("decoder{}", i), Sender::logical);
    // A standby makes a logical slot only once it hears which transactions are running.
    Session on_standby(*this, nodes[1], {"monitor on standby1", "monitor"});
    on_standby.begin(slot_creation(consumer.name, Sender::logical));
    wait({.operation = "go on", .deadline = now() + std::chrono::milliseconds(1)});
    session.query("SELECT pg_log_standby_snapshot()");
    on_standby.results();
  }
}

void ClusterRun::monitor() {
  for (bool goes_on = true; goes_on; monitors_session_ = nullptr) {
    goes_on = attempt(*this, "monitor", [&] {
      Session session(*this, await_primary(), {"monitor", "monitor"});
      if (!has_begun_) make_slots(session);
      if (!has_begun_ && setup.needs_keepers()) promises_.learn_level(session);
      while (!session.is_stale()) {
        flushed_ = session.flush_position();
        monitors_session_ = &session;
        is_monitor_asked_ = false;
        wait({.operation = "ask",
              .condition = [&] { return is_monitor_asked_ || session.is_stale(); }});
      }
    });
  }
}

void ClusterRun::add_clients() {
  for (Consumer& each : consumers_) {
    add_client(each.name + "'s client", [&each, start = flushed_] { each.run(start); });
  }
  for (const Chores& chores : setup.inserters) {
    Inserter& each =
        inserters_.emplace_back(Inserter{chores, fmt::format("inserter{}", inserters_.size() + 1)});
    add_client(each.name + "'s client", [this, &each] { insert(each); });
  }
}

void ClusterRun::insert(Inserter& inserter) {
  // The first transaction fills caches, here and in logical walsenders, in thousands of steps.
  if (!attempt(*this, inserter.name, [&] { do_chore(Chore::parse("commit:300"), inserter); }))
    return;
  inserter.is_warm = true;
  wait({.operation = "begin", .condition = [&] { return has_begun_; }});
  for (const Chore& chore : inserter.chores) {
    if (chore.kind != Kind::pause) note("chore", [&] { return "begins " + chore.text(); });
    inserter.in_progress = chore;
    if (!attempt(*this, inserter.name, [&] { do_chore(chore, inserter); })) return;
    last_progress_ = now();
  }
  inserter.in_progress.reset();
  inserter.is_done = true;
  // To disconnect unasked would only add steps.
  wait_until("disconnect",
             [&] { return !inserter.session || inserter.session->node.awaits_clients_leaving(); });
  inserter.session.reset();
}

Session& ClusterRun::session_of(Inserter& inserter) {
  if (inserter.session && inserter.session->is_stale()) inserter.session.reset();
  if (!inserter.session) {
    inserter.session =
        std::make_unique<Session>(*this, await_primary(), Backend{inserter.name, "inserter"});
  }
  return *inserter.session;
}

void ClusterRun::do_chore(const Chore& chore, Inserter& inserter) {
  Node& node = chore.node ? nodes[*chore.node] : *primary;
  if (chore.kind == Kind::hold) return keepers_[node.number].hold_replay();
  if (chore.disturbs()) return faults_.inflict(chore, node);
  if (chore.node) return keepers_[node.number].run_soon("CHECKPOINT");
  switch (chore.kind) {
    case Kind::pause:
      return wait({.operation = "go on", .for_rest = true});
    case Kind::sleep:
      return wait(
          {.operation = "go on", .deadline = now() + std::chrono::milliseconds(chore.number)});
    case Kind::read:
      for (Consumer& each : consumers_) each.is_to_read = true;
      return;
    case Kind::resume:
      return resume();
    case Kind::stall:
    case Kind::leave:
      if (chore.number > setup.walsenders.size()) return;
      consumers_[chore.number - 1].order =
          chore.kind == Kind::stall ? Consumer::Order::stall : Consumer::Order::leave;
      return;
    default:
      return work_on_primary(chore, inserter);
  }
}

void ClusterRun::work_on_primary(const Chore& chore, Inserter& inserter) {
  Session& session = session_of(inserter);
  const std::string own_slot =
      fmt::format("FROM pg_replication_slots WHERE slot_name = '{}'", inserter.name);
  if (chore.kind == Kind::checkpoint) {
    session.query("CHECKPOINT");
    check_slots(*this, session);
  } else if (chore.kind == Kind::slot) {
    check_slots(*this, session);
    session.query("SELECT pg_drop_replication_slot(slot_name) " + own_slot);
    session.query(slot_creation(inserter.name, chore.choice<Sender>()));
  } else if (chore.kind == Kind::advance) {
    session.query("SELECT pg_replication_slot_advance(slot_name, pg_current_wal_flush_lsn()) " +
                  own_slot +
                  " AND restart_lsn IS NOT NULL AND coalesce(confirmed_flush_lsn, restart_lsn) <= "
                  "pg_current_wal_flush_lsn()");
  } else if (Entry* entry = carry_out(chore, inserter.name, session, ledger_, setup.geometry)) {
    const bool is_async = chore.operation.action == model::Action::async_commit;
    entry->promise = is_async ? Promise::clean_stop : promises_.of_commit(session.node);
    // A crash may have taken it before the answer was read.
    if (entry->promise == Promise::clean_stop && session.is_stale())
      entry->promise = Promise::nothing;
    if (entry->has_row) count(Count::commit_acknowledged);
  }
}

void ClusterRun::resume() {
  for (Consumer& each : consumers_) each.order = Consumer::Order::listen;
  for (Keeper& each : keepers_) each.resume_replay();
  faults_.heal();
}

}  // namespace walsim::real
