#pragma once

#include "cli/run/report.hpp"
#include "sim/search/liveness/direct.hpp"

namespace walsim::cli {

// Makes `violation` the report's verdict, with a tidied trace of `witness`. If the budget does not
// allow that, the trace has details only towards its end, or the verdict stands without one.
void report_violation(Report& report, sim::Experiment experiment, const sim::Violation& violation,
                      const sim::Witness& witness);

void report_untraced_violation(Report& report, const sim::Violation& violation,
                               std::string_view why);

// As Report::save_trace(), if there is a trace and the budget allows it.
void save_any_trace(Report& report, OutputFiles& files, std::string_view name);

}  // namespace walsim::cli
