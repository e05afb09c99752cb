#pragma once

#include "cli/run/sweep.hpp"

namespace walsim::cli {

// As run_variants(), with a budget for each that lasts until its report has been printed.
ExitCode run_within_budgets(const std::vector<Variant>& variants, const Arguments& arguments,
                            const std::function<Report(const Variant&)>& run);

}  // namespace walsim::cli
