#include "sim/search/proof/merges.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/errors.hpp"
#include "sim/base/random.hpp"
#include "sim/search/automata/blame.hpp"
#include "sim/search/proof/exact_search.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kPatience = 1'000'000;
constexpr std::size_t kContinuationSteps = 48;
constexpr std::size_t kLeastContinuations = 256;  // small automata get several for each merge
constexpr std::size_t kStepsOfAllSamples = 10'000'000;

bool merges(const Automata& automata, const Edge& edge) {
  return edge.moves() && automata.node(edge.process, edge.to).origin != &edge;
}

void continue_at_random(Automata& automata, const Edge& merge, Random& random) {
  const auto run = automata.run_to(merge.process, merge.from);
  Path path;
  for (const Edge* edge = &merge; path.size() < kContinuationSteps;) {
    path.push_back(edge);
    if (!run->repeats(*edge)) blame(automata, path);
    const Path& edges = automata.node(merge.process, edge->to).edges;
    if (edge->violation || edge->how == Readiness::finished || edges.empty()) return;
    edge = edges[random.below(edges.size())];
  }
}

// Runs the edges that join a known node on their own histories, and from there a random
// continuation.
void sample_merges(Automata& automata, ProcessId id, Budget& budget) {
  Path merging;
  for (const Edge& edge : automata.edges()) {
    if (edge.process == id && merges(automata, edge) && !edge.violation && edge.next_key != 0) {
      merging.push_back(&edge);
    }
  }
  if (merging.empty()) return;
  Random random(1);
  const std::size_t affordable = kStepsOfAllSamples / (automata.depth(id) + kContinuationSteps);
  const std::size_t samples = std::max(std::min(merging.size(), affordable), kLeastContinuations);
  for (std::size_t i = 0; i < samples; ++i) {
    budget.check();
    continue_at_random(automata, *merging[i * merging.size() / samples], random);
  }
}

// Throws ModelError, unless plain execution has nothing to show for it.
void explain_parting(Automata& automata, const ExactResult& result) {
  const Edge& last = *result.parting.back();
  automata.refuse_plain_change(last.process, last.from);
  blame_if_parting(automata, result.parting);
  if (result.lookalike == nullptr) return;
  throw ModelError(fmt::format(
      "{} hides a live variable from its key: it behaves differently at [{}] after reading two "
      "values of {} that count as equal. Add the missing member to their fields() and ==",
      automata.system().name(last.process),
      describe_step(automata.run_to(last.process, last.from)->process()),
      result.lookalike->name()));
}

// For each process, what stands in the way of a proof, if anything.
std::vector<std::string> prove_merges(Automata& automata, Budget& budget) {
  std::vector<std::string> doubts(automata.process_count());
  Lookalikes lookalikes;
  std::size_t patience = kPatience;
  std::size_t known = 0;
  do {
    known = lookalikes.size();
    for (const ProcessId id : automata.system().processes()) {
      std::string& doubt = doubts[index(id)];
      if (!doubt.empty()) continue;
      const ExactResult result = search_exact_states(automata, id, lookalikes, budget, patience);
      budget.check();
      doubt = result.doubt;
      if (!result.parting.empty()) {
        explain_parting(automata, result);
        doubt = "keeps state that cannot be saved and put back";
      }
      if (doubt.empty() && !lookalikes.overflowed.empty()) {
        doubt =
            fmt::format("writes too many values of {} that count as equal", lookalikes.overflowed);
      }
      lookalikes.overflowed.clear();
      // Others of its kind are likely to follow.
      if (!doubt.empty()) patience = std::max(patience / 2, kPatience / 8);
    }
  } while (lookalikes.size() != known);
  return doubts;
}

}  // namespace

std::vector<std::string> audit_merges(Automata& automata, Budget& budget) {
  const auto processes = automata.system().processes();
  if (const char* obstacle = automata.plain_memory().obstacle()) {
    for (const ProcessId id : processes) sample_merges(automata, id, budget);
    return {fmt::format("merges were only sampled, as {}", obstacle)};
  }
  const std::vector<std::string> doubts = prove_merges(automata, budget);
  std::vector<std::string> reasons;
  for (const ProcessId id : processes) {
    if (doubts[index(id)].empty()) continue;
    sample_merges(automata, id, budget);
    reasons.push_back(fmt::format("the merges of {} were only sampled, as it {}",
                                  automata.system().name(id), doubts[index(id)]));
  }
  return reasons;
}

}  // namespace walsim::sim
