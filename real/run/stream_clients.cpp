// The clients of a StreamRun that write, and the one that asks how far the WAL is flushed.
#include <fmt/core.h>

#include "real/run/inserter.hpp"
#include "real/run/stream_run.hpp"

namespace walsim::real {

// No statement of these clients has a reason to fail.
void StreamRun::guarded(const std::string& name, sim::FunctionRef<void()> work) {
  try {
    work();
  } catch (const Refusal& refusal) {
    const std::string message = fmt::format("{} fails: {}", name, refusal.text());
    if (!has_begun_ && !refusal.state.starts_with("XX")) throw sim::InputError(message);
    violate("no-panic", running(), message);
    end_early();
  }
}

void StreamRun::monitor() {
  const Consumer::Sources sources{*this, files_.written, ledger_};
  for (const Sender kind : setup.walsenders) {
    consumers_.emplace_back(sources, fmt::format("walsender{}", consumers_.size() + 1), kind);
  }
  for (Size i = 1; i <= setup.readers; ++i)
    consumers_.emplace_back(sources, fmt::format("reader{}", i), std::nullopt);

  Session session(*this, {"monitor", "monitor"});
  for (const Consumer& each : consumers_) session.query(each.slot_creation());
  for (;;) {
    flushed_ = session.lsn_from("SELECT pg_current_wal_flush_lsn()");
    monitors_backend_ = &session.backend();
    is_monitor_asked_ = false;
    wait({.operation = "ask", .condition = [&] { return is_monitor_asked_; }});
  }
}

void StreamRun::add_clients() {
  for (Consumer& each : consumers_) {
    add_client(each.name + "'s client", [&each, start = flushed_] { each.run(start); });
  }
  for (const Chores& chores : setup.inserters) {
    Inserter& each =
        inserters_.emplace_back(Inserter{chores, fmt::format("inserter{}", inserters_.size() + 1)});
    add_client(each.name + "'s client",
               [this, &each] { guarded(each.name, [&] { insert(each); }); });
  }
}

void StreamRun::insert(Inserter& inserter) {
  Session session(*this, {inserter.name, "inserter"});
  // The first transaction fills caches, here and in logical walsenders, in thousands of steps.
  carry_out(Chore::parse("commit:300"), session, ledger_, setup.geometry);
  inserter.backend = &session.backend();
  wait({.operation = "begin", .condition = [&] { return has_begun_; }});
  for (const Chore& chore : inserter.chores) {
    if (chore.kind != Chore::Kind::pause) note("chore", [&] { return "begins " + chore.text(); });
    inserter.in_progress = chore;
    do_chore(chore, session);
    last_progress_ = now();
  }
  inserter.in_progress.reset();
  inserter.is_done = true;
  wait({"disconnect"});  // never, as that would only add steps
}

void StreamRun::do_chore(const Chore& chore, Session& session) {
  using Kind = Chore::Kind;
  switch (chore.kind) {
    case Kind::operation:
      carry_out(chore, session, ledger_, setup.geometry);
      if (chore.operation.action == model::Action::commit ||
          chore.operation.action == model::Action::async_commit) {
        count(Count::commit_acknowledged);
      }
      return;
    case Kind::checkpoint:
      session.query("CHECKPOINT");
      return;
    case Kind::pause:
      return wait({.operation = "go on", .for_rest = true});
    case Kind::sleep:
      return wait(
          {.operation = "go on", .deadline = now() + std::chrono::milliseconds(chore.number)});
    case Kind::read:
      for (Consumer& each : consumers_) each.is_to_read = true;
      return;
    case Kind::resume:
      return resume_consumers();
    case Kind::stall:
    case Kind::leave:
      if (chore.number > setup.walsenders.size()) return;
      consumers_[chore.number - 1].order =
          chore.kind == Kind::stall ? Consumer::Order::stall : Consumer::Order::leave;
  }
}

void StreamRun::resume_consumers() {
  for (Consumer& each : consumers_) each.order = Consumer::Order::listen;
}

}  // namespace walsim::real
