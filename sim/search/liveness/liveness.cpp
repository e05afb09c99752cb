#include "sim/search/liveness/liveness.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <set>

#include "sim/base/errors.hpp"
#include "sim/base/text.hpp"
#include "sim/process/execution.hpp"
#include "sim/process/judge.hpp"
#include "sim/run/follow.hpp"
#include "sim/search/liveness/graph_analysis.hpp"
#include "sim/search/liveness/state_graph.hpp"
#include "sim/search/liveness/stopwatch.hpp"

namespace walsim::sim {
namespace {

// Empty if the system has no liveness property.
std::string liveness_properties(const Builder& build) {
  System system;
  build(system);
  const Liveness* liveness = system.find<Liveness>();
  if (liveness == nullptr) return "";
  std::set<std::string> names{liveness->rest_property};
  for (const Obligation& obligation : liveness->obligations) names.insert(obligation.property);
  names.erase("");
  return join({names.begin(), names.end()}, ", ");
}

// A run that violates a safety property may use up a bound's limit on the way.
void prefer_earlier_breach(const Builder& build, SearchResult& result) {
  Witness witness{result.schedule};
  const Overtime overtime;
  std::optional<Violation> first;
  why_cut_short([&] { first = confirm_witness(Execution(build), witness); });
  if (!first || first->property == result.violation->property) return;
  result.violation = first;
  result.schedule = std::move(witness.schedule);
  result.shortest = false;
}

// The steps that a ticket has already cost would be missing from its bound.
void refuse_start_within_bound(const Builder& build, const Schedule& prefix) {
  Execution run(build);
  follow_witness(run, {prefix});
  for (const Debt& debt : run.judge()->debts()) {
    if (debt.obligation->deadline != Deadline::bounded || debt.steps == 0) continue;
    throw InputError(fmt::format(
        "{} cannot be searched from here: {} has yet to {}, and the steps so far would not count",
        debt.obligation->property, run.name(debt.obligation->debtor),
        debt.obligation->deed(debt.ticket)));
  }
}

}  // namespace

SearchResult search_with_liveness(const Builder& build, const SearchOptions& options) {
  const std::string properties = liveness_properties(build);
  if (properties.empty()) return search_safety(build, options);
  if (options.max_preemptions) {
    throw InputError(fmt::format(
        "a bound on preemptions is unsound for {}: a fair loop of several processes has no end of "
        "preemptions, and a longest path may need any number. Drop the bound, or check only other "
        "properties",
        properties));
  }

  Budget budget(options);
  std::optional<Stopwatches> stopwatches;
  SearchResult result =
      search_safety(without_liveness(build), options, [&](Automata& automata, StateCount states) {
        if (states > options.most_states_for_graph && options.prefix.empty() &&
            options.strategy != Strategy::bfs)
          stopwatches.emplace(automata);
      });
  if (result.outcome == Outcome::violated) prefer_earlier_breach(build, result);
  if (result.outcome != Outcome::holds) return result;
  if (!options.prefix.empty()) refuse_start_within_bound(build, options.prefix);

  bool needs_graph = false;
  const std::string why = why_cut_short([&] {
    malloc_trim(0);
    if (stopwatches && stopwatches->decide(build, options, result)) return;
    needs_graph = true;
    budget.enter("building the graph of states", [&] { return result.states; });
    make_room(static_cast<std::uint64_t>(std::min<StateCount>(result.states, 1ULL << 50U)) *
              StateGraph::kBytesPerState);
    judge_on_graph(build, options, budget, result);
  });
  if (!why.empty()) {
    result.outcome = Outcome::incomplete;
    result.why_incomplete = fmt::format(
        "no other property is violated, but {} while judging {}{}; try "
        "fewer processes, or check only the other properties",
        why, properties, needs_graph ? ", which takes a graph of every state" : "");
  }
  return result;
}

}  // namespace walsim::sim
