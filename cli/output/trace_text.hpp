// Traces for people.
#pragma once

#include <string>

#include "sim/trace/trace.hpp"

namespace walsim::cli {

inline constexpr std::size_t kEventsInSummary = 12;  // in the exports too

// One screen on a trace that fails: what went wrong, and the events that led to it.
std::string summary_text(const sim::Trace& trace);

// Every step, with its call stack and what changed. A limit cuts a long list short.
void print_steps(const sim::Trace& trace);
std::string step_text(std::size_t number, const sim::TraceStep& step);

// Such as "wal_writer_delay, 200 ms".
std::string timer_text(const sim::Timeout& timeout);

}  // namespace walsim::cli
