// The model reports what happens; monitors judge it from outside.
#pragma once

#include <string>
#include <string_view>

#include "sim/process/step.hpp"
#include "sim/run/trace_step.hpp"

namespace walsim::sim {

// Adds a sentence to the trace, such as "opens 000000010000000000000001". Its subject is the
// process. `text` is called only while a trace is being made.
template <class Text>
void note(std::string_view kind, const Text& text) {
  if (!running("calls sim::note()").host->narrates || current->killed) return;
  const Hash seen = current->frame->seen;
  current->host->narrate(kind, text());
  current->frame->seen = seen;
}

namespace detail {

std::size_t new_type_id();

template <class T>
std::size_t type_id() {
  static const std::size_t id = new_type_id();
  return id;
}

void dispatch(std::size_t event_type, const void* event);

}  // namespace detail

// Runs the monitors of this type of event, inside the current step. An event that has a static
// `kind` and a text() is also noted.
template <class Event>
void report(const Event& event) {
  if constexpr (requires { event.text(); }) note(Event::kind, [&] { return event.text(); });
  detail::dispatch(detail::type_id<Event>(), &event);
}

// The engine reports this as each step begins, if a monitor of it was added before the process
// began.
struct StepBegun {
  ProcessId process;
};

// The system under test logs or raises an error with these words.
struct Complaint {
  std::string_view text;
};

// For monitors. A step's first failure counts, and the run ends with that step.
void fail(std::string_view property, std::string message);

void reach(GoalId goal);

// The goal that ends a run, as System::sought says.
inline constexpr GoalId kSoughtGoal{UINT32_MAX};

}  // namespace walsim::sim
