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

// Makes `result` the violation that the real processes show on the witness. Throws ModelError if
// they show none.
void report_breach(const Builder& build, const std::string& property, Witness witness,
                   SearchResult& result);

}  // namespace walsim::sim
