#include "real/judges/promises.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace walsim::real {

Rows rows_of(Session& session) {
  Rows rows;
  for (const auto& row : session.query("SELECT id FROM walsim"))
    rows.push_back(std::strtoull(row.at(0).c_str(), nullptr, 10));
  std::ranges::sort(rows);
  return rows;
}

void Promises::learn_level(Session& session) {
  level_ = session.query("SHOW synchronous_commit").at(0).at(0);
}

Promise Promises::of_commit(const Node& node) const {
  if (level_ == "off") return Promise::clean_stop;
  if (level_ == "local" || node.number != 0 || !run_.setup.has_synchronous_standby)
    return Promise::crash;
  return level_ == "remote_write" ? Promise::failover : Promise::standbys_power_loss;
}

void Promises::stopped_cleanly(const Node& node) {
  for (Entry& entry : ledger_) {
    if (entry.node == node.number && entry.promise == Promise::clean_stop)
      entry.promise = Promise::crash;
  }
}

void Promises::primary_recovers() {
  for (Entry& entry : ledger_) {
    if (entry.promise >= Promise::crash) continue;
    entry.promise = Promise::nothing;
    entry.due.reset();
  }
}

void Promises::primary_is_replaced() {
  for (Entry& entry : ledger_) entry.due.reset();
}

bool Promises::is_owed(const Entry& entry, const Node& node) const {
  if (entry.node == node.number) return entry.promise >= Promise::crash;
  return node.number == 1 &&
         entry.promise >=
             (has_standby_lost_power_ ? Promise::standbys_power_loss : Promise::failover);
}

void Promises::check(const Session& session, const Rows& rows) {
  const auto violate = [&](const std::string& what) {
    run_.violate_and_end("ack-implies-durable", run_.id_of(session.backend()),
                         fmt::format("{} {}", session.node.name, what));
  };
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] >= ledger_.size() || !ledger_[rows[i]].has_row)
      return violate("has a row that nobody has committed");
    if (i > 0 && rows[i] == rows[i - 1])
      return violate(fmt::format("has the row of {} twice", ledger_[rows[i]].origin));
  }
  std::vector<std::string> missing;
  for (std::size_t i = 0; i < ledger_.size(); ++i) {
    if (ledger_[i].has_row && is_owed(ledger_[i], session.node) &&
        !std::ranges::binary_search(rows, i))
      missing.push_back(ledger_[i].origin);
  }
  if (missing.empty()) return;
  violate(fmt::format("lacks the row of {}, which was acknowledged{}", missing.front(),
                      missing.size() > 1 ? fmt::format(", and {} more", missing.size() - 1) : ""));
}

void Promises::check_after_recovery(Session& session) {
  const Rows rows = rows_of(session);
  const model::Lsn flushed = session.flush_position();
  // It may have been replaced meanwhile.
  if (session.is_stale()) return;
  check(session, rows);
  for (std::size_t i = 0; i < ledger_.size(); ++i) {
    Entry& entry = ledger_[i];
    const bool is_there = std::ranges::binary_search(rows, i);
    if (is_there || entry.due) entry.due = std::min(entry.due.value_or(flushed), flushed);
    if (is_there && !is_owed(entry, session.node)) {
      entry.promise = Promise::crash;
      entry.node = session.node.number;
    }
  }
}

}  // namespace walsim::real
