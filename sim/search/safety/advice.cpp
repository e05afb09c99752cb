#include "sim/search/safety/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace walsim::sim {
namespace {

constexpr std::size_t kManyOutcomes = 1000;

// Empty unless one step has so many outcomes that nothing else matters.
std::string too_many_choices(const Automata& automata) {
  for (const ProcessId id : automata.system().processes()) {
    for (const Node& node : automata.nodes(id)) {
      if (node.edges.size() < kManyOutcomes || node.edges.back()->move().choices.empty()) continue;
      return fmt::format("try fewer choices for {}, one of whose steps has at least {} outcomes",
                         automata.system().name(id), node.edges.size());
    }
  }
  return {};
}

}  // namespace

// The process with the most nodes has the most work, and its states multiply all the others'.
std::string what_to_shrink(const Automata& automata, const SearchOptions& options) {
  const auto processes = automata.system().processes();
  if (processes.empty()) return {};
  if (std::string advice = too_many_choices(automata); !advice.empty()) return advice;
  const ProcessId largest = *std::ranges::max_element(
      processes, {}, [&](ProcessId id) { return automata.nodes(id).size(); });
  if (processes.size() == 1) return "try less work for " + automata.system().name(largest);
  const char* other_search = options.max_preemptions             ? "a lower bound on preemptions"
                             : options.strategy == Strategy::bfs ? "the search by sets"
                             : options.reduce                    ? "a bound on preemptions"
                                                                 : "reductions";
  return fmt::format(
      "try fewer than {} processes, less work for {} (the largest, with {} states of its own), or "
      "{}",
      processes.size(), automata.system().name(largest), automata.nodes(largest).size(),
      other_search);
}

}  // namespace walsim::sim
