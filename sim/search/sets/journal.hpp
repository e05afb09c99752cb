// What each visit of a search by sets found, and where it sent states.
#pragma once

#include <deque>

#include "sim/search/sets/vectors.hpp"

namespace walsim::sim {

// Enough to walk back from a failure to the start. Its sets are kept through collections.
struct Journal {
  struct Visit {
    VectorId vector;
    Set input;   // the states that it began with
    Set closed;  // and all that they led to within the vector
  };

  struct Delivery {
    std::uint32_t visit;
    VectorId target;
  };

  std::deque<Visit> visits;
  std::deque<Delivery> deliveries;
};

}  // namespace walsim::sim
