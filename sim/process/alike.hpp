// Tells the search by sets which processes can trade places. It checks the claim against what the
// processes do, and does without it if it is wrong.
#pragma once

#include <functional>
#include <vector>

#include "sim/process/cell.hpp"
#include "sim/process/system.hpp"

namespace walsim::sim {

struct Alike {
  // A cell whose value names processes, such as a wait list.
  struct Queue {
    const CellBase* cell;
    std::function<std::vector<ProcessId>()> members;  // those in its current value, in order
  };

  static Alike& in(System& system) { return system.find_or_make<Alike>(); }

  // The processes of a group run the same code, and own corresponding cells (belongs_to()).
  std::vector<std::vector<ProcessId>> groups;
  std::vector<Queue> queues;
};

}  // namespace walsim::sim
