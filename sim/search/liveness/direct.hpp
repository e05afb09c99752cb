// Liveness in direct runs: confirming what the graph showed, and meeting a loop by chance.
#pragma once

#include <optional>
#include <vector>

#include "sim/base/random.hpp"
#include "sim/search/search.hpp"

namespace walsim::sim {

struct Trace;

// A run whose steps from `loop_start` on, if that is set, can repeat for ever.
struct Witness {
  Schedule schedule;
  std::optional<std::size_t> loop_start{};
};

// What the real processes violate. Cuts the witness short if that shows before its end.
std::optional<Violation> confirm_witness(const Builder& build, Witness& witness);

// As record(). A loop is the trace's failure if it closes and violates a property.
Trace record_witness(const Builder& build, const Witness& witness, std::size_t detailed = SIZE_MAX);

// A worst case as the real processes run it.
struct Attainment {
  std::string what;                  // such as "the server to answer request 2"
  std::size_t first_step = 0;        // the one that opens the ticket
  std::vector<std::size_t> counted;  // the steps that make up the bound
};

// Throws ModelError unless the run takes as many steps as the graph said.
Attainment confirm_worst_case(const Builder& build, const WorstCase& worst);

// Follows `prefix`, and then picks among ready processes at random, so that no timer runs out,
// until a state comes back on a loop that violates a property. It gives up at rest.
std::optional<Witness> stumble_on_loop(const Builder& build, const Schedule& prefix, Random& random,
                                       std::size_t most_steps);

}  // namespace walsim::sim
