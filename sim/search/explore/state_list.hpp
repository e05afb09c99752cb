// Every state of a small system, and every step between them, in words.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "sim/search/base/options.hpp"

namespace walsim::sim {

// State 0 is the start. Nothing is reduced, and a violation ends a run.
struct StateList {
  struct Entry {
    std::vector<std::string> changes;  // such as "counter = 2": how its cells differ from the start
    std::string violated;              // a property that is violated here, if any
  };
  struct Transition {
    std::size_t from = 0;
    std::size_t to = 0;
    std::string text;
    bool timeout = false;
  };

  std::vector<Entry> states;  // with one more for each property that a step violates
  std::vector<Transition> transitions;
};

// Throws OutOfBudget, also if there are more than `most_states`.
StateList list_states(const Builder& build, const SearchOptions& options, std::size_t most_states);

}  // namespace walsim::sim
