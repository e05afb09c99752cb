// The few events of a trace that explain its failure.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "sim/trace/trace.hpp"

namespace walsim::sim {

// One line of a summary.
struct Highlight {
  std::size_t step = 0;  // an index into the trace's steps
  std::string text;      // a sentence whose subject is that step's process
  std::string function;
  bool is_fault = false;
};

Highlight highlight_of(std::size_t step, const Effect& note);

// In order: up to `most` events that lead to the failure, as many faults, and an event of each
// other process that has a part in it. It needs only the trace, which must have a failure.
std::vector<Highlight> summarize(const Trace& trace, std::size_t most);

}  // namespace walsim::sim
