// Whether a node has every row that it owes: ack-implies-durable. The functions that query a
// session throw Refusal.
#pragma once

#include "real/judges/ledger.hpp"
#include "real/server/session.hpp"

namespace walsim::real {

// The entries whose rows a node has, in order.
using Rows = std::vector<std::size_t>;

Rows rows_of(Session& session);

// Keeps each ledger entry's promise true to what has befallen the nodes, and holds them to it.
class Promises {
 public:
  Promises(ServerRun& run, Ledger& ledger) : run_(run), ledger_(ledger) {}

  // What a commit that waits is promised there.
  [[nodiscard]] Promise of_commit(const Node& node) const;
  void learn_level(Session& session);

  void lost_power(const Node& node) { has_standby_lost_power_ |= node.number == 1; }
  void stopped_cleanly(const Node& node);

  // No consumer is owed what may be gone now.
  void primary_recovers();
  void primary_is_replaced();

  // Of the primary.
  void check(const Session& session, const Rows& rows);

  // The same when it has just come up, so that it is to keep all that it has.
  void check_after_recovery(Session& session);

 private:
  [[nodiscard]] bool is_owed(const Entry& entry, const Node& node) const;

  ServerRun& run_;
  Ledger& ledger_;
  std::string level_ = "on";  // synchronous_commit
  bool has_standby_lost_power_ = false;
};

}  // namespace walsim::real
