// Lets two alike processes trade places in a whole set of states.
#pragma once

#include <vector>

#include "sim/search/sets/buckets.hpp"
#include "sim/search/sets/moves.hpp"

namespace walsim::sim {

// One thread's own. The members of a group must have neighbouring levels.
class Exchange : Pinned {
 public:
  Exchange(const Workshop& shop, Diagram& diagram);

  // The union of the set's arrangements.
  Set arrange(Set set, const Symmetry::Plan& plan);

 private:
  struct Task {
    Symmetry::Swap swap;
    Level upper;  // the level that trades places with the next
    Hash operation;
    std::vector<std::vector<Local>> renamed;  // by level and local, plus one
  };

  Set exchange(Task& task, Level level, Set set);
  Local rename(Task& task, Level level, Local local);

  const Workshop& shop_;
  Diagram& diagram_;
  std::vector<Task> tasks_;
  std::vector<std::vector<Branch>> branches_;  // by level
  Buckets buckets_;
};

}  // namespace walsim::sim
