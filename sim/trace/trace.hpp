// One run of a system, with everything needed to show it or to run it again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/config/settings.hpp"
#include "sim/process/context.hpp"

namespace walsim::sim {

// One thing that happens within a step.
struct Effect {
  enum class Kind : std::uint8_t { read, write, private_read, private_write, note, restart, fail };

  Kind kind{};
  std::string name;        // of the cell, variable, kind of note, process or property
  std::string value{};     // what was read or written, or the note's sentence
  std::string was{};       // what a write replaced; equal to `value` only if nothing changed
  std::string function{};  // the innermost named call, for notes, private writes and failures
  bool by_monitor = false;

  bool operator==(const Effect&) const = default;
};

struct Choice {
  std::string question;
  std::uint32_t answer = 0;
  bool operator==(const Choice&) const = default;
};

struct Timeout {
  std::string timer;
  Duration duration{};
  bool operator==(const Timeout&) const = default;
};

struct TraceStep {
  std::string process;
  std::string operation;
  std::string target{};              // the name of its main cell, if it has one
  std::vector<std::string> stack{};  // outermost first
  std::optional<Timeout> timeout{};  // set if a timer ended the wait
  std::vector<Choice> choices{};
  std::vector<Effect> effects{};  // in order, from the guard's reads on

  bool operator==(const TraceStep&) const = default;
};

struct Failure {
  enum class Moment : std::uint8_t {
    step,      // the last step
    rest,      // a check made once all processes were waiting
    deadlock,  // the same, and no timer helps
    loop,      // the steps from `loop_start` on can repeat for ever
  };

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
  std::vector<std::pair<std::string, SettingValue>> settings;
  std::vector<std::string> properties;
  std::vector<std::string> processes;
  std::vector<std::pair<std::string, std::string>> cells;  // first values, by name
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
