#include "real/run/keeper.hpp"

#include <fmt/core.h>

#include "real/judges/slots.hpp"

namespace walsim::real {

Keeper::Keeper(ServerRun& run, Node& node, Promises& promises, Examination& examination)
    : run_(run),
      node_(node),
      promises_(promises),
      examination_(examination),
      first_upstream_(node.upstream) {}

void Keeper::hold_replay() {
  is_replay_held_ = true;
  run_soon("SELECT pg_wal_replay_pause()");
}

void Keeper::resume_replay() {
  if (std::exchange(is_replay_held_, false)) run_soon("SELECT pg_wal_replay_resume()");
}

bool Keeper::is_to_promote() const {
  return &node_ == run_.primary && node_.is_standby &&
         promoted_after_ != node_.troubles.interruptions;
}

bool Keeper::is_to_examine() const {
  return examination_.has_begun && !has_examined_ && (!node_.is_standby || examination_.flushed);
}

bool Keeper::has_work() const {
  if (node_.state != Node::State::up) return node_.state == Node::State::down;
  return !node_.is_open || !errands_.empty() || is_to_promote() || is_to_examine();
}

void Keeper::run() {
  for (;;) {
    run_.wait_until("look after its server", [&] { return node_.is_retired || has_work(); });
    if (node_.is_retired) return;
    if (node_.state == Node::State::down) {
      run_.note("start", [&] { return "starts " + node_.name; });
      run_.start_node(node_);
      continue;
    }
    if (!attempt(run_, "a query of " + node_.name, [&] { tend(); })) return;
  }
}

void Keeper::tend() {
  Session session(run_, node_, {"the keeper's session on " + node_.name, "keeper"});
  if (!node_.is_open) return open(session);
  if (is_to_promote()) {
    run_.note("start", [&] { return "promotes " + node_.name; });
    promoted_after_ = node_.troubles.interruptions;
    session.query("SELECT pg_promote(false)");
  } else if (!errands_.empty()) {
    const std::string sql = std::move(errands_.front());
    errands_.pop_front();
    const bool is_out_of_date = &node_ == run_.primary && sql.find("replay") != std::string::npos;
    if (!is_out_of_date) session.query(sql);
  } else if (is_to_examine()) {
    node_.is_standby ? examine_standby(session) : examine_primary(session);
    has_examined_ = true;
  }
}

void Keeper::open(Session& session) {
  const bool was_standby = node_.is_standby;
  for (const Node& other : run_.nodes) {
    if (!run_.setup.standby_slots || other.upstream != &node_) continue;
    session.query(
        fmt::format("SELECT pg_create_physical_replication_slot('{0}', true) WHERE NOT EXISTS "
                    "(SELECT FROM pg_replication_slots WHERE slot_name = '{0}')",
                    other.name));
  }
  if (run_.steps() > 0) {
    check_slots(run_, session);
    if (!was_standby) promises_.check_after_recovery(session);
  }
  if (session.is_stale() || was_standby != node_.is_standby) return;
  node_.is_open = true;
  if (run_.steps() == 0) return;
  run_.count(Count::recovered);
  if (!was_standby && std::exchange(promoted_after_, {})) run_.count(Count::promoted);
}

void Keeper::examine_primary(Session& session) {
  check_slots(run_, session);
  examination_.rows = rows_of(session);
  promises_.check(session, examination_.rows);
  examination_.flushed = session.flush_position();
}

}  // namespace walsim::real
