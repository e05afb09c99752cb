#include "sim/fuzz/loops.hpp"

#include <algorithm>
#include <unordered_map>

#include "sim/base/limits.hpp"
#include "sim/base/random.hpp"
#include "sim/process/judge.hpp"
#include "sim/run/follow.hpp"
#include "sim/schedule/random_run.hpp"

namespace walsim::sim {
namespace {

// The way to a loop is part of its trace, and is never shrunk.
constexpr std::uint64_t kLongestWayToLoop = 20'000;

// Checking a loop means running from the start again.
constexpr int kMostLoopsChecked = 16;

Schedule first_moves(const Builder& build, const Plan& plan, std::uint64_t count) {
  Execution run(build);
  run.keep_moves();
  run_randomly(run, plan, count);
  run.moves().resize(std::min<std::size_t>(run.moves().size(), count));
  return std::move(run.moves());
}

// Follows `schedule`, and then picks among ready processes at random, so that no timer runs out,
// until a state comes back on a loop that violates a property. It gives up at rest.
std::optional<Loop> stumble_on_loop(const Builder& build, Schedule schedule, Random& random) {
  Execution run(build);
  run.expect_loop();
  run.start();
  follow_schedule(run, schedule);
  const std::size_t most_steps = schedule.size() + kStepsToMeetLoop;

  // A loop is measured from a state's first visit, so later ones give more processes their turn.
  std::unordered_map<Hash, std::size_t> first_visits;
  std::size_t longest_checked = 0;
  for (int checked = 0; checked < kMostLoopsChecked && !run.violation();) {
    check_limits();
    const std::size_t start = first_visits.emplace(state_hash(run), schedule.size()).first->second;
    if (schedule.size() - start > 2 * longest_checked) {
      Witness witness{schedule, start};
      if (auto found = confirm_witness(Execution(build), witness)) return Loop{*found, witness};
      longest_checked = schedule.size() - start;
      ++checked;
    }
    std::vector<ProcessId> ready;
    for (const ProcessId id : run.processes()) {
      if (run.readiness(id) == Readiness::ready) ready.push_back(id);
    }
    if (ready.empty() || schedule.size() == most_steps) break;
    run.step(schedule.emplace_back(Move{ready[random.below(ready.size())]}));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Loop> find_loop(const Experiment& experiment, const Plan& plan,
                              const Execution& ended) {
  if (ended.judge() == nullptr) return std::nullopt;
  const Builder build = [&](System& system) { experiment.build(system); };
  Random random(~plan.seed);
  const std::uint64_t count = random.below(std::min(ended.steps(), kLongestWayToLoop) + 1);
  return stumble_on_loop(build, first_moves(build, plan, count), random);
}

}  // namespace walsim::sim
