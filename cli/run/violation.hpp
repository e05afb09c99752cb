#pragma once

#include "cli/run/report.hpp"

namespace walsim::cli {

// Makes `violation` the report's verdict, with a tidied trace of `witness`. If the budget does not
// allow that, the trace has details only towards its end, or the verdict stands without one.
void report_violation(Report& report, sim::Experiment experiment, const sim::Violation& violation,
                      const sim::Witness& witness);

void report_untraced_violation(Report& report, const sim::Violation& violation,
                               std::string_view why);

// Saves the trace of a violation if the budget allows it, in a file named after `name` unless --out
// says otherwise. If no place can be written, it warns and leaves `trace_path` empty.
void save_any_trace(Report& report, OutputFiles& files, std::string_view name);

}  // namespace walsim::cli
