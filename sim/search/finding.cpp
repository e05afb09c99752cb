#include "sim/search/finding.hpp"

#include <algorithm>
#include <unordered_set>

#include "sim/search/shrink.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kMostStatesAfterDeadlock = 2000;

// Shrinking takes time as the square of a run's length. This bounds the steps of all its attempts.
constexpr std::int64_t kMostStepsToShrink = 200'000'000;

struct ShrunkEnough {};

// Follows `schedule`, and then lets the processes come to rest, for as long as the run stays no
// longer than `rival`. Returns the run if it fails in the same way.
std::optional<Path> rerun(StateSpace& space, State state, const Schedule& schedule,
                          const Finding& rival) {
  Path path;
  Successors next;
  for (std::size_t i = 0; path.size() <= rival.path.size();) {
    if (!path.empty() && path.back()->violation) {
      const std::optional<Violation>& violation = path.back()->violation;
      return violation && violation->property == rival.property ? std::optional(path)
                                                                : std::nullopt;
    }
    if (i < schedule.size()) {
      if (const Edge* step = space.take(state, schedule[i++])) path.push_back(step);
      continue;
    }
    space.expand(state, next);
    if (next.at_rest) {
      const auto failure = space.failure_at_rest(state, next);
      return failure && failure->property == rival.property ? std::optional(path) : std::nullopt;
    }
    path.push_back(*std::ranges::find(next.steps, Readiness::ready, &Edge::how));
    space.apply(state, next, *path.back());
  }
  return std::nullopt;
}

}  // namespace

void shrink(Finding& finding, StateSpace& space, Budget& budget, const State& start) {
  Schedule schedule = schedule_of(finding.path);
  const auto keep_best = [&] {
    finding.path = rerun(space, start, schedule, finding).value_or(finding.path);
  };
  std::int64_t steps_left = kMostStepsToShrink;
  try {
    shrink(schedule, [&](const Schedule& candidate) -> std::optional<Schedule> {
      if (schedule.size() < finding.path.size()) keep_best();
      budget.check();
      steps_left -= std::ssize(schedule);
      if (steps_left < 0) throw ShrunkEnough();
      const std::optional<Path> path = rerun(space, start, candidate, finding);
      return path ? std::optional(schedule_of(*path)) : std::nullopt;
    });
  } catch (const ShrunkEnough&) {
    // What has been reached stands.
  }
  keep_best();
}

bool complete_deadlock(Finding& finding, StateSpace& space, Budget& budget, State start) {
  if (finding.property != space.automata().system().deadlock_property()) return false;
  if (!finding.path.empty() && finding.path.back()->violation) return false;
  StateSpace unbounded(space.automata(), budget);
  start.resize(unbounded.width());
  for (const Edge* step : finding.path) unbounded.apply(start, {}, *step);

  std::deque<std::pair<State, Path>> reached{{start, {}}};
  std::unordered_set<Hash> seen{fingerprint(start)};
  std::ptrdiff_t most_stuck = 0;
  Path best;
  Successors next;
  for (std::size_t i = 0; i < std::min(reached.size(), kMostStatesAfterDeadlock); ++i) {
    const auto& [state, path] = reached[i];
    unbounded.expand(state, next);
    if (next.at_rest && next.failed_check == nullptr) {
      const auto is_stuck = [&, i](ProcessId id) {
        return !unbounded.can_go_on(reached[i].first, id);
      };
      const std::ptrdiff_t stuck = std::ranges::count_if(next.blocked, is_stuck);
      if (stuck > most_stuck) best = path;
      most_stuck = std::max(most_stuck, stuck);
    }
    for (const Edge* step : next.steps) {
      budget.check();
      State after = state;
      unbounded.apply(after, next, *step);
      if (step->violation || !seen.insert(fingerprint(after)).second) continue;
      reached.emplace_back(std::move(after), path).second.push_back(step);
    }
  }
  finding.path.insert(finding.path.end(), best.begin(), best.end());
  return !best.empty();
}

}  // namespace walsim::sim
