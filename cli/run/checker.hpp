// An exhaustive search as the commands run it: with budgets, progress and Ctrl-C.
#pragma once

#include <string>

#include "cli/run/report.hpp"

namespace walsim::cli {

// Safety and then liveness, under any memory model.
sim::SearchResult search_everything(const sim::Builder& build, const sim::SearchOptions& options);

// From --search, --reduce, --threads and the budgets. Throws InputError.
sim::SearchOptions search_options(const Arguments& arguments);

// A violation comes with a tidied trace that is not saved yet. `title` heads the progress line.
// The caller's Allowance covers the making of the trace.
Report check(const Scenario& scenario, sim::SearchOptions options, const std::string& title);

}  // namespace walsim::cli
