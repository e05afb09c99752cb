// A step in words.
#pragma once

#include <algorithm>
#include <array>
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

// The kinds that tell of what the environment has done to the system, and of how a process takes up
// its work after that. A summary leaves out neither.
inline constexpr std::array<std::string_view, 4> kFaultNotes = {"crash", "drop", "fault", "lost"};
inline constexpr std::array<std::string_view, 2> kComebackNotes = {"connect", "resume"};

// The kind that says where a real process was when another was let go first.
inline constexpr std::string_view kPreemptionNote = "preempted";

// Names, each with its value as text.
using Values = std::vector<std::pair<std::string, std::string>>;
using Structures = std::vector<std::pair<std::string, Structure>>;

// One thing that happens within a step.
struct Effect {
  enum class Kind : std::uint8_t { read, write, private_read, private_write, note, restart, fail };

  [[nodiscard]] bool is_fault() const {
    return kind == Kind::note && std::ranges::count(kFaultNotes, name) > 0;
  }

  Kind kind{};
  std::string name;        // of the variable, kind of note, process or property
  std::string value{};     // what was read or written, or the note's sentence
  std::string was{};       // what a write replaced; equal to `value` only if nothing changed
  std::string function{};  // the innermost named call, for notes, private writes and failures
  bool by_monitor = false;
  Structure data{};  // `value` for programs, if it has a structure; a trace leaves out repeats

  bool operator==(const Effect&) const = default;
};

// A question that a step asked, and which way it went.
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

// A step that was taken, or one that is pending. It holds only names, so it outlives its system.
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
