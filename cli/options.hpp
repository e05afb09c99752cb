// Options that several commands share.
#pragma once

#include "cli/command.hpp"
#include "sim/base/limits.hpp"

namespace walsim::cli {

// Checks for an amount with any unit, such as 500ms or 4GB.
std::string in_seconds(std::string_view text);
std::string in_bytes(std::string_view text);

inline constexpr Option kSet{"--set", "NAME=VALUE",
                             "Override a setting. A,B,C runs each value and compares them"};
inline constexpr Option kBug{"--bug", "ID", "Switch one historical fix off"};
inline constexpr Option kProperty{"--property", "NAME", "Check only this one; may be repeated"};
inline constexpr Option kConf{"--conf", "FILE", "Take settings from a postgresql.conf"};
inline constexpr Option kReach{
    "--reach", "EVENT", "Show the shortest run to an event, or to an error with these words"};
inline constexpr Option kThreads{"--threads", "N", "Default: every core", number_in<1, 1024>};
inline constexpr Option kSearch{"--search", "auto|sets|bfs", "By sets of states, or breadth-first"};
inline constexpr Option kReduce{"--reduce", "auto|none", "State-space reductions"};
inline constexpr Option kMaxTime{"--max-time", "SECONDS", "Give up on a run after this long",
                                 in_seconds};
inline constexpr Option kWholeTime{kMaxTime.name, kMaxTime.value, "Give up after this long",
                                   in_seconds};
inline constexpr Option kMaxMemory{"--max-memory", "SIZE",
                                   "Such as 4GB. Default: most of what is free", in_bytes};
inline constexpr Option kMaxPreemptions{
    "--max-preemptions", "N", "Search only schedules that interrupt a process at most N times",
    number_in<0, 1000>};
inline constexpr Option kPgConfig{
    "--pg-config", "PROGRAM",
    "The PostgreSQL to use. Default: the first on the PATH that is new enough"};
inline constexpr Option kOut{"--out", "FILE", "Where the trace goes. Default: a new file"};
inline constexpr Option kForce{"--force", "", "Let --out replace a file"};
inline constexpr Option kSteps{"--steps", "", "Show every step, its call stack and what changed"};
inline constexpr Option kJson{"--json", "", "Print one JSON object a line, and nothing else"};

// Throws InputError if any of `options` was given, saying that it does not go with `what`.
void refuse_options(const Arguments& arguments, const std::vector<Option>& options,
                    std::string_view what);

// From --threads, or else every core that the program may use.
unsigned thread_count(const Arguments& arguments);

// From --max-time and --max-memory, with Ctrl-C and SIGTERM.
sim::Limits limits_of(const Arguments& arguments);

}  // namespace walsim::cli
