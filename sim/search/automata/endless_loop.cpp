#include "sim/search/automata/endless_loop.hpp"

#include <algorithm>
#include <bit>

#include "sim/base/limits.hpp"

namespace walsim::sim {
namespace {

// For a round that is long only because its values came in no order.
constexpr std::size_t kMostStepsRepeated = 32'000'000;
constexpr std::size_t kRepeatsBetweenChecks = 256;

Hash outline(const Edge& edge, bool by_values) {
  Hash digest = static_cast<Hash>(edge.how);
  for (const Input& input : edge.inputs) {
    digest = mix(mix(digest, input.cell), by_values ? input.value : 0);
  }
  for (const Write& write : edge.writes) digest = mix(digest, write.cell);
  return digest;
}

// The distance at which the longest stretch at the start of `steps` comes again, or 0. This is the
// Z algorithm.
std::size_t best_period(const std::vector<Hash>& steps) {
  std::vector<std::size_t> matches(steps.size());
  for (std::size_t i = 1, left = 0, right = 0; i < steps.size(); ++i) {
    std::size_t& length = matches[i];
    if (i < right) length = std::min(right - i, matches[i - left]);
    while (i + length < steps.size() && steps[length] == steps[i + length]) ++length;
    if (i + length <= right) continue;
    left = i;
    right = i + length;
  }
  return static_cast<std::size_t>(std::ranges::max_element(matches) - matches.begin());
}

}  // namespace

bool loops_endlessly(SoloRun& run, const Path& history, bool by_values) {
  std::vector<Hash> newest_first;
  for (auto edge = history.rbegin(); edge != history.rend(); ++edge) {
    newest_first.push_back(outline(**edge, by_values));
  }
  const auto round = std::span(history).last(best_period(newest_first));
  if (round.empty()) return false;
  Hash landmark = 0;
  const std::size_t steps = std::min(round.size() * kStepsOfEndlessLoop, kMostStepsRepeated);
  for (std::size_t step = 0; step < steps; ++step) {
    if (step % kRepeatsBetweenChecks == 0) check_limits();
    if (!run.retraces(*round[step % round.size()]) || run.latest().violation) return false;
    const Hash key = run.process().key();
    if (key == landmark) return false;
    if (std::has_single_bit(step)) landmark = key;
  }
  return true;
}

}  // namespace walsim::sim
