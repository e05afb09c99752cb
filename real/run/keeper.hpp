// The client that looks after one node as its administrator would: it restarts it, promotes it,
// and examines it before other clients come back.
#pragma once

#include "real/judges/promises.hpp"

namespace walsim::real {

// What the primary has once the workload is over or stuck, and each standby is to get.
struct Examination {
  bool has_begun = false;
  bool compares_rows = false;
  std::optional<model::Lsn> flushed{};
  Rows rows{};
};

class Keeper : sim::Pinned {
 public:
  Keeper(ServerRun& run, Node& node, Promises& promises, Examination& examination);

  // The client's whole life.
  void run();

  void run_soon(std::string sql) { errands_.push_back(std::move(sql)); }
  void hold_replay();
  void resume_replay();

  [[nodiscard]] bool is_idle() const { return node_.is_retired || !has_work(); }
  [[nodiscard]] bool has_examined() const { return node_.is_retired || has_examined_; }

 private:
  [[nodiscard]] bool is_to_promote() const;
  [[nodiscard]] bool is_to_examine() const;
  [[nodiscard]] bool has_work() const;
  void tend();
  void open(Session& session);
  void examine_primary(Session& session);

  // catching_up.cpp
  void examine_standby(Session& session);
  [[nodiscard]] std::optional<Count> why_it_cannot_follow(model::Lsn replayed, bool is_stuck) const;
  void compare_rows(Session& session);

  ServerRun& run_;
  Node& node_;
  Promises& promises_;
  Examination& examination_;
  const Node* first_upstream_;
  std::deque<std::string> errands_;
  std::optional<unsigned> promoted_after_;  // so many interruptions
  bool is_replay_held_ = false;
  bool has_examined_ = false;
};

}  // namespace walsim::real
