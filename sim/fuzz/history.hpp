// What a run has done, as a hash that goes by the names of cells. A cell that no step touches plays
// no part in it.
#pragma once

#include <vector>

#include "sim/process/execution.hpp"

namespace walsim::sim {

class History final : Observer {
 public:
  // Before the run starts. It slows each step down.
  explicit History(Execution& run);

  [[nodiscard]] Hash digest() const;

 private:
  struct Start {
    Hash name;
    Hash value;
  };

  void before_step(ProcessId id) override;

  const Execution& run_;
  std::vector<Start> starts_;  // by cell
  const CellBase* latest_ = nullptr;
  Hash steps_ = 0;
};

}  // namespace walsim::sim
