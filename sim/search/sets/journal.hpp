// What each visit of a search by sets found, and where it sent states.
#pragma once

#include <deque>

#include "sim/search/sets/vectors.hpp"

namespace walsim::sim {

struct Journal {
  struct Visit {
    VectorId vector;
    Set input;
    Set closed;
  };

  struct Delivery {
    std::uint32_t visit;
    VectorId target;
  };

  std::deque<Visit> visits;
  std::deque<Delivery> deliveries;
};

}  // namespace walsim::sim
