#include "sim/fuzz/coverage.hpp"

#include <fmt/core.h>

#include "sim/process/function.hpp"

namespace walsim::sim {

void Digest::add(std::uint64_t run, Hash hash) {
  const Hash mixed = mix(hash, run);
  *this += {{mixed >> 32U, mixed & UINT32_MAX}};
}

Digest& Digest::operator+=(const Digest& more) {
  halves = {halves[0] + more.halves[0], halves[1] + more.halves[1]};
  return *this;
}

std::string Digest::text() const {
  return fmt::format("{:08x}{:08x}", halves[0] & UINT32_MAX, halves[1] & UINT32_MAX);
}

Coverage::Coverage(std::size_t goal_count, std::size_t question_count)
    : goals(goal_count), calls(FunctionBase::all().size()), answers(question_count) {}

void Coverage::add_real_run(std::uint64_t number, const Tally& tally) {
  ++runs;
  events.add(number, tally.events);
  output.add(number, tally.output);
  counts.resize(tally.counts.size());
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += tally.counts[i];
}

Coverage& Coverage::operator+=(const Coverage& more) {
  runs += more.runs;
  steps += more.steps;
  cut_short += more.cut_short;
  repeated += more.repeated;
  guided += more.guided;
  events += more.events;
  output += more.output;
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += more.counts[i];
  for (std::size_t i = 0; i < goals.size(); ++i) goals[i] += more.goals[i];
  for (std::size_t i = 0; i < calls.size(); ++i) calls[i] += more.calls[i];
  for (std::size_t i = 0; i < answers.size(); ++i) answers[i] |= more.answers[i];
  return *this;
}

}  // namespace walsim::sim
