// One run of a system, with everything needed to show it or to run it again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/config/platform.hpp"
#include "sim/config/settings.hpp"
#include "sim/run/subject.hpp"

namespace walsim::sim {

// The violation that ends a trace, with where and when it showed.
struct Failure {
  using Moment = sim::Moment;

  Violation violation;
  std::string process;
  Moment moment = Moment::step;
  std::size_t loop_start = 0;

  // The error that the process raises there, or soon afterwards if it goes on. May be empty.
  std::string error{};

  // What the check at rest read and noted.
  std::vector<Effect> effects{};

  // For a failure at rest, the step that each process with work left waits to take. Its effects are
  // the guard's reads, and its timeout is the timer that would end the wait.
  std::vector<TraceStep> waiting{};

  bool operator==(const Failure&) const = default;
};

struct Trace {
  // False if it holds only the violation, because the budget did not allow more.
  [[nodiscard]] bool is_recorded() const { return !processes.empty(); }

  std::string scenario;
  std::string model;
  std::int64_t revision = 0;   // of the model
  std::optional<Build> build;  // if it ran real programs
  std::vector<std::pair<std::string, SettingValue>> settings;
  std::vector<std::string> properties;
  std::vector<std::string> processes;
  Values cells;          // first values, by name
  Structures cell_data;  // the same for programs, unless they are blank
  std::vector<TraceStep> steps;
  std::optional<Failure> failure;

  bool operator==(const Trace&) const = default;
};

// Such as "load counter".
std::string action(const TraceStep& step);

// Whether one of a failure's waits is part of what went wrong.
bool is_stuck(const TraceStep& wait, const Failure& failure);

// The property's message, followed by the process's own error unless one quotes the other.
std::string full_message(const Failure& failure);

}  // namespace walsim::sim
