// Who steps when.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace walsim::sim {

enum class ProcessId : std::uint32_t {};
using Duration = std::chrono::nanoseconds;

constexpr std::size_t index(ProcessId process) { return static_cast<std::size_t>(process); }

// Its moves cannot be made.
inline constexpr ProcessId kNobody{UINT32_MAX};

enum class Readiness : std::uint8_t {
  ready,
  timeout,  // not ready, but its timer can end the wait
  blocked,
  finished,
};

struct Violation {
  std::string property;
  std::string message;
  bool operator==(const Violation&) const = default;
};

// Who takes a step, and its answers to the step's questions. Missing answers are 0.
struct Move {
  ProcessId process{};
  std::vector<std::uint32_t> choices{};
  bool operator==(const Move&) const = default;
};

using Schedule = std::vector<Move>;

// A run whose steps from `loop_start` on, if that is set, can repeat for ever.
struct Witness {
  Schedule schedule;
  std::optional<std::size_t> loop_start{};
};

}  // namespace walsim::sim
