// `replay --stop-at`: a real server's processes, left where a trace has them.
#pragma once

#include "cli/run/report.hpp"

namespace walsim::cli {

inline constexpr Option kStopAt{
    "--stop-at", "STEP", "Stop a real server before this step, and leave its processes for gdb",
    number_in<1, INT32_MAX>};

// Waits for Ctrl-C or SIGTERM, and then ends them. `changed` is as departs_from() says.
ExitCode stop_for_debugger(const sim::Trace& saved, const Scenario& base,
                           const Arguments& arguments, bool changed);

}  // namespace walsim::cli
