#include "sim/fuzz/coverage.hpp"

#include "sim/process/function.hpp"

namespace walsim::sim {

Coverage::Coverage(std::size_t goal_count, std::size_t question_count)
    : goals(goal_count), calls(FunctionBase::all().size()), answers(question_count) {}

Coverage& Coverage::operator+=(const Coverage& more) {
  runs += more.runs;
  steps += more.steps;
  cut_short += more.cut_short;
  repeated += more.repeated;
  guided += more.guided;
  for (std::size_t i = 0; i < goals.size(); ++i) goals[i] += more.goals[i];
  for (std::size_t i = 0; i < calls.size(); ++i) calls[i] += more.calls[i];
  for (std::size_t i = 0; i < answers.size(); ++i) answers[i] |= more.answers[i];
  return *this;
}

}  // namespace walsim::sim
