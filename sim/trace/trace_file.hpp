// The file format of traces, which docs/reference.md describes. Every release reads every earlier
// version, and ignores keys that it does not know.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "sim/trace/json.hpp"
#include "sim/trace/trace.hpp"

namespace walsim::sim {

inline constexpr std::string_view kTraceFormat = "walsim-trace";
inline constexpr int kTraceVersion = 1;

// By Effect::Kind and by Moment.
inline constexpr std::array<const char*, 7> kEffectKeys = {"read", "write",   "get", "set",
                                                           "note", "restart", "fail"};
inline constexpr std::array<std::string_view, 4> kMomentNames = {"step", "rest", "deadlock",
                                                                 "loop"};

Json to_json(const Build& build);

// JSON, with a line for each step.
std::string write_trace(const Trace& trace);

// Throws InputError with the place and the cause.
Trace read_trace(std::string_view text);

}  // namespace walsim::sim
