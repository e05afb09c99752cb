#pragma once

#include <vector>

#include "sim/search/base/options.hpp"

namespace walsim::sim {

// A worst case as the real processes run it.
struct Attainment {
  std::string what;                  // such as "the server to answer request 2"
  std::size_t first_step = 0;        // the one that opens the ticket
  std::vector<std::size_t> counted;  // the steps that make up the bound
};

// Throws ModelError unless the run takes as many steps as the graph said.
Attainment confirm_worst_case(const Builder& build, const WorstCase& worst);

}  // namespace walsim::sim
