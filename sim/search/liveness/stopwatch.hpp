// Liveness without a graph of states. A monitor counts the steps of one ticket in a cell, which
// makes its bound a matter of safety: all reductions apply, and the search is by sets.
#pragma once

#include <set>

#include "sim/process/obligation.hpp"
#include "sim/search/safety/safety.hpp"

namespace walsim::sim {

// Builds the system so that no judge sees its liveness properties.
Builder without_liveness(const Builder& build);

// One search for each ticket of each bounded obligation.
class Stopwatches {
 public:
  // Takes what it needs from a search of without_liveness() that has held.
  explicit Stopwatches(Automata& automata);

  // Adds a violation or the bounds to `result`, or says that it takes the graph to tell. Throws
  // OutOfBudget.
  bool decide(const Builder& build, SearchOptions options, SearchResult& result) const;

  // One ticket of a bounded obligation.
  struct Watch {
    std::size_t obligation;
    std::string property;
    Ticket ticket;
    std::uint64_t limit;
    bool is_promised;             // or else a count beyond the limit is left to the graph
    std::set<ProcessId> writers;  // of the cell with the open tickets
  };

 private:
  std::vector<Watch> watches_;
  bool has_no_bad_loop_ = true;
};

}  // namespace walsim::sim
