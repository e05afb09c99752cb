#include "sim/trace/trace.hpp"

namespace walsim::sim {

std::string action(const TraceStep& step) {
  return step.target.empty() ? step.operation : step.operation + " " + step.target;
}

bool is_stuck(const TraceStep& wait, const Failure& failure) {
  if (failure.moment == Moment::deadlock) return !wait.timeout;
  return wait.process == failure.process;
}

std::string full_message(const Failure& failure) {
  const std::string& message = failure.violation.message;
  if (message.find(failure.error) != std::string::npos ||
      failure.error.find(message) != std::string::npos) {
    return message;
  }
  return message + "; it then raises: " + failure.error;
}

}  // namespace walsim::sim
