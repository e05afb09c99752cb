// Random runs ahead of the search by sets. They show which values follow which, how far the search
// has to go, and which steps do not commute, long before the search itself would get there.
#pragma once

#include <optional>

#include "sim/search/explicit/finding.hpp"
#include "sim/search/sets/visit_order.hpp"

namespace walsim::sim {

class Survey : Pinned {
 public:
  Survey(StateSpace& space, Budget& budget, State start);

  // Makes runs in proportion to `visits` of the search, and calls `meanwhile` between their steps.
  void keep_up_with(std::uint64_t visits, FunctionRef<void()> meanwhile);

  // Makes all that any number of visits would, or until one fails.
  void finish();

  [[nodiscard]] const State& start() const { return start_; }
  [[nodiscard]] const State& furthest() const { return furthest_; }
  [[nodiscard]] VisitOrder& order() { return order_; }

  // The first run that failed.
  [[nodiscard]] const std::optional<Finding>& finding() const { return finding_; }

 private:
  void run(FunctionRef<void()> meanwhile = {});
  void judge(const State& state, const Successors& next, const Path& path);
  const Edge& pick(const Path& steps);

  StateSpace& space_;
  Budget& budget_;
  State start_;
  State furthest_;
  VisitOrder order_;
  Random random_{1};
  std::vector<std::uint32_t> speeds_;  // by process
  std::uint64_t steps_ = 0;
  std::optional<Finding> finding_;
};

}  // namespace walsim::sim
