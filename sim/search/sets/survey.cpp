#include "sim/search/sets/survey.hpp"

#include <algorithm>

namespace walsim::sim {
namespace {

constexpr int kFirstRuns = 24;
constexpr std::uint64_t kStepsPerVisit = 8;
constexpr std::uint64_t kMostSurveySteps = 4'000'000;
constexpr std::size_t kMostStepsInARun = 4000;
constexpr int kMostRestsInARun = 12;
constexpr std::uint32_t kSpeeds = 10;  // powers of two

}  // namespace

Survey::Survey(StateSpace& space, Budget& budget, State start)
    : space_(space),
      budget_(budget),
      start_(std::move(start)),
      furthest_(start_),
      order_(space.automata().cell_count()),
      speeds_(space.automata().process_count()) {
  for (int i = 0; i < kFirstRuns; ++i) run();
}

void Survey::keep_up_with(std::uint64_t visits, FunctionRef<void()> meanwhile) {
  while (steps_ < std::min(visits * kStepsPerVisit, kMostSurveySteps)) run(meanwhile);
}

void Survey::finish() {
  while (steps_ < kMostSurveySteps && !finding_) run();
}

// Processes go at very different speeds, since what happens only when one of them comes late is
// also what the search reaches last.
void Survey::run(FunctionRef<void()> meanwhile) {
  budget_.check();
  const auto cells = space_.automata().system().cells();
  const std::uint32_t spell = 16U << random_.below(8);
  State state = start_;
  Path path;
  Successors next;
  for (int rests = 0; rests < kMostRestsInARun && path.size() < kMostStepsInARun;) {
    ++steps_;
    if (meanwhile) meanwhile();
    if (path.size() % spell == 0) {
      for (std::uint32_t& speed : speeds_) speed = 1U << random_.below(kSpeeds);
    }
    space_.expand(state, next);
    if (!finding_ && space_.is_suspect(next)) judge(state, next, path);
    if (next.steps.empty()) break;
    if (next.at_rest) ++rests;
    const Edge& step = pick(next.steps);
    if (step.violation) break;
    for (const Write write : step.writes) {
      if (!cells[write.cell]->owner())
        order_.note_change(write.cell, state[write.cell], write.value);
    }
    space_.apply(state, next, step);
    path.push_back(&step);
  }
  if (order_.ranks().rank(state) > order_.ranks().rank(furthest_)) furthest_ = state;
}

void Survey::judge(const State& state, const Successors& next, const Path& path) {
  if (const auto failure = space_.failure(state, next)) finding_ = finding_of(*failure, path);
}

// A timeout is always slow, or a process that polls would take up the run.
const Edge& Survey::pick(const Path& steps) {
  const auto weight = [&](const Edge* step) {
    return step->how == Readiness::ready ? speeds_[index(step->process)] : 1;
  };
  std::size_t sum = 0;
  for (const Edge* step : steps) sum += weight(step);
  auto step = steps.begin();
  for (std::uint32_t lot = random_.below(sum); lot >= weight(*step); ++step) lot -= weight(*step);
  return **step;
}

}  // namespace walsim::sim
