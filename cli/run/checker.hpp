// An exhaustive search as the commands run it: with budgets, progress and Ctrl-C.
#pragma once

#include <string>

#include "cli/run/report.hpp"

namespace walsim::cli {

// From --search, --reduce, --threads and the budgets. Throws InputError.
sim::SearchOptions search_options(const Arguments& arguments);

// A violation comes with a tidied trace that is not saved yet. `title` heads the progress line.
// The caller's Allowance covers the making of the trace. `add_monitors` is called on the
// systems that are searched, and not on those that they are compared with.
Report check(const Scenario& scenario, sim::SearchOptions options, const std::string& title,
             const sim::Builder& add_monitors = {});

}  // namespace walsim::cli
