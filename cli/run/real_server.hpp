// Scenarios that run a build of PostgreSQL itself.
#pragma once

#include "cli/run/report.hpp"
#include "real/diff/diff.hpp"
#include "real/host/installation.hpp"
#include "sim/fuzz/coverage.hpp"

namespace walsim::cli {

inline constexpr Option kKnown{"--known", "WHAT",
                               "count (the default) passes over PostgreSQL's open bugs, fail "
                               "reports them, and an ID reports that one"};

// Throws an InputError that says what is missing if this machine will not do.
std::shared_ptr<const sim::Platform> open_server(const real::Installation& build,
                                                 const real::Diff& diff = {});

// Gives such a scenario the build that --pg-config names, and applies --known. Any other scenario
// refuses both. Throws InputError.
void attach_server(Scenario& scenario, const Arguments& arguments);

// Whether the options, or another build, make a run differ from the saved one. Warns of the latter.
bool departs_from(const sim::Trace& saved, const Scenario& scenario, const Arguments& arguments);

// Adds the digests and the known bugs that were met, and to a pass what was not judged.
void report_tallies(Report& report, const sim::Coverage& coverage);

}  // namespace walsim::cli
