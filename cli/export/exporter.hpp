// `replay --format`: replayed runs as files for other programs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/run/sweep.hpp"

namespace walsim::cli {

// Runs each variant, saves the exports where --out says, and prints the reports. `as_saved` is the
// trace's own scenario; a page shows that run too, to compare the others with.
ExitCode export_runs(const std::string& format, const sim::Trace& saved, const Scenario& as_saved,
                     const Arguments& arguments, const std::function<Report(const Variant&)>& run);

// For a trace whose model, settings or properties this program lacks, as `why` says.
ExitCode export_as_saved(const std::string& format, const sim::Trace& saved, const std::string& why,
                         const Arguments& arguments);

}  // namespace walsim::cli
