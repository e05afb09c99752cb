#include "sim/fuzz/loops.hpp"

#include <algorithm>

#include "sim/fuzz/random_run.hpp"

namespace walsim::sim {
namespace {

// The way to a loop is part of its trace, and is never shrunk.
constexpr std::uint64_t kLongestWayToLoop = 20'000;

Schedule first_moves(const Builder& build, const Plan& plan, std::uint64_t count) {
  System system;
  build(system);
  RandomRun run(system, plan);
  run.keep_moves();
  run.run(count);
  Schedule moves = run.take_moves();
  moves.resize(std::min<std::size_t>(moves.size(), count));
  return moves;
}

}  // namespace

std::optional<Loop> find_loop(const Experiment& experiment, const Plan& plan,
                              const Execution& ended) {
  if (ended.judge() == nullptr) return std::nullopt;
  const Builder build = [&](System& system) { experiment.build(system); };
  Random random(~plan.seed);
  const std::uint64_t count = random.below(std::min(ended.steps(), kLongestWayToLoop) + 1);
  std::optional<Witness> witness =
      stumble_on_loop(build, first_moves(build, plan, count), random, kStepsToMeetLoop);
  if (!witness) return std::nullopt;
  const Violation violation = confirm_witness(build, *witness).value();
  return Loop{violation, std::move(*witness)};
}

}  // namespace walsim::sim
