#include "sim/search/explicit/finding.hpp"

#include <algorithm>

#include "sim/run/follow.hpp"
#include "sim/search/explicit/traversal.hpp"
#include "sim/shrink/moves.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kMostStatesAfterDeadlock = 2000;

// Shrinking takes time as the square of a run's length. This bounds the steps of all its attempts.
constexpr std::int64_t kMostStepsToShrink = 200'000'000;

// Follows `schedule`, and then lets the processes come to rest, for as long as the run stays no
// longer than `rival`. Returns the run if it fails in the same way.
std::optional<Path> rerun(StateSpace& space, State state, const Schedule& schedule,
                          const Finding& rival) {
  AutomataRun run{space, std::move(state)};
  follow_schedule(run, schedule);
  for (Successors next; run.path.size() <= rival.path.size();) {
    if (const Violation* violation = run.violation()) {
      return violation->property == rival.property ? std::optional(run.path) : std::nullopt;
    }
    space.expand(run.state, next);
    if (next.at_rest) {
      const auto failure = space.failure_at_rest(run.state, next);
      return failure && failure->property == rival.property ? std::optional(run.path)
                                                            : std::nullopt;
    }
    run.path.push_back(*std::ranges::find(next.steps, Readiness::ready, &Edge::how));
    space.apply(run.state, next, *run.path.back());
  }
  return std::nullopt;
}

}  // namespace

Finding finding_of(const Fault& fault, Path path) {
  if (fault.step != nullptr) path.push_back(fault.step);
  return {fault.property, std::move(path)};
}

void shrink(Finding& finding, StateSpace& space, Budget& budget, const State& start) {
  Schedule schedule = schedule_of(finding.path);
  const auto keep_best = [&] {
    finding.path = rerun(space, start, schedule, finding).value_or(finding.path);
  };
  Effort effort;
  effort.within(kMostStepsToShrink, [&] {
    shrink(schedule, [&](const Schedule& candidate) -> std::optional<Schedule> {
      if (schedule.size() < finding.path.size()) keep_best();
      budget.check();
      effort.spend(schedule.size());
      effort.check();
      const std::optional<Path> path = rerun(space, start, candidate, finding);
      return path ? std::optional(schedule_of(*path)) : std::nullopt;
    });
  });
  keep_best();
}

bool complete_deadlock(Finding& finding, StateSpace& space, Budget& budget, State start) {
  if (finding.property != space.automata().system().deadlock_property()) return false;
  if (!finding.path.empty() && finding.path.back()->violation) return false;
  StateSpace unbounded(space.automata(), budget);
  start.resize(unbounded.width());
  for (const Edge* step : finding.path) unbounded.apply(start, {}, *step);

  std::ptrdiff_t most_stuck = 0;
  Path best;
  Traversal walk(unbounded, budget, start, Traversal::Paths::kept);
  for (; walk.next() && walk.here() < kMostStatesAfterDeadlock; walk.reach_all()) {
    const Successors& next = walk.successors();
    if (!next.at_rest || next.failed_check != nullptr) continue;
    const auto is_stuck = [&](ProcessId id) { return !unbounded.can_go_on(walk.state(), id); };
    const std::ptrdiff_t stuck = std::ranges::count_if(next.blocked, is_stuck);
    if (stuck > most_stuck) best = walk.path();
    most_stuck = std::max(most_stuck, stuck);
  }
  finding.path.insert(finding.path.end(), best.begin(), best.end());
  return !best.empty();
}

}  // namespace walsim::sim
