// What a run has done, as a hash that goes by the names of cells. A cell that no step touches plays
// no part in it.
#pragma once

#include <vector>

#include "sim/process/system.hpp"

namespace walsim::sim {

class History {
 public:
  // `system` must be as it was built.
  explicit History(const System& system);

  // Before each step.
  void add(const Step& step);

  [[nodiscard]] Hash digest() const;

 private:
  struct Start {
    Hash name;
    Hash value;
  };

  const System* system_;
  std::vector<Start> starts_;  // by cell
  const CellBase* latest_ = nullptr;
  Hash steps_ = 0;
};

}  // namespace walsim::sim
