// A step in words.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/structure.hpp"
#include "sim/run/schedule.hpp"

namespace walsim::sim {

// The kind of note that holds an error message of the system under test, in its own words.
inline constexpr std::string_view kErrorNote = "error";

// The kind that says where a real process was when another was let go first.
inline constexpr std::string_view kPreemptionNote = "preempted";

// Names, each with its value as text.
using Values = std::vector<std::pair<std::string, std::string>>;
using Structures = std::vector<std::pair<std::string, Structure>>;

// One thing that happens within a step.
struct Effect {
  enum class Kind : std::uint8_t { read, write, private_read, private_write, note, restart, fail };

  Kind kind{};
  std::string name;        // of the variable, kind of note, process or property
  std::string value{};     // what was read or written, or the note's sentence
  std::string was{};       // what a write replaced; equal to `value` only if nothing changed
  std::string function{};  // the innermost named call, for notes, private writes and failures
  bool by_monitor = false;
  Structure data{};  // `value` for programs, if it has a structure; a trace leaves out repeats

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
  std::string target{};              // the name of what it mainly touches, if anything
  std::vector<std::string> stack{};  // outermost first
  std::optional<Timeout> timeout{};  // set if a timer ended the wait
  std::vector<Choice> choices{};
  std::vector<Effect> effects{};  // in order, from the guard's reads on

  bool operator==(const TraceStep&) const = default;
};

}  // namespace walsim::sim
