// Drawing what a scenario's `features` allow: standbys, the disk, and what is done to the nodes.
#pragma once

#include <set>

#include "properties/generators/draw.hpp"
#include "real/scenario/chore.hpp"

namespace walsim::real {

inline constexpr std::array kDrawnForFeatures = {
    "standbys",           "cascade",       "synchronous_standby", "standby_slot",
    "standby_walsenders", "archive",       "filesystem",          "sector_size",
    "fault_seed",         "wal_keep_size", "recycled_segments"};

using Features = std::set<std::string>;

// A run has the first of the scenario's features, and some of the others. Draws nothing if there
// are none.
Features draw_features(properties::Draw& draw, sim::Draft& draft, int major);

// Those of kDrawnForFeatures that no run draws with these features.
std::vector<std::string> never_drawn(const sim::Settings& settings);

void simplify_features(const sim::Draft& draft, sim::Offer offer);

// Puts a few events among a workload's operations, most often where one has ended at an edge.
class Events {
 public:
  Events(properties::Draw& draw, const Features& features, const sim::Settings& settings,
         model::Size operations, std::vector<std::string> changed_places);

  // After each operation, which is the list's last.
  void add_to(Chores& list);

  // If so, the next operation belongs in the same list.
  [[nodiscard]] bool is_in_hang() const { return hang_left_ > 0; }

 private:
  void add_at_segment_edge(Chores& list);
  void add_event(Chores& list);
  void add_aimed_event(Chores& list, Chore event);
  void go_on_in_hang(Chores& list);
  void add_rest(Chores& list);
  void add_routine(Chores& list, Chore::Kind kind);

  properties::Draw& draw_;
  model::Size standbys_;
  model::Size operations_;
  std::vector<std::string> changed_places_;  // at which crashes are aimed too
  model::Size done_ = 0;
  model::Size events_left_ = 0;
  std::optional<model::Size> failover_at_;
  model::Size hang_left_ = 0;  // in operations
  std::optional<model::Size> hanging_node_;
  bool can_decode_ = false;
  bool can_crash_ = false;
  bool aborts_ = false;
  std::vector<Chore::Kind> kinds_;
  std::vector<std::pair<Chore::Kind, model::Size>> routines_;  // and once in how many operations
};

}  // namespace walsim::real
