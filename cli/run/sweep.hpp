// `--set NAME=A,B,C`: one run for each combination of values.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/run/report.hpp"

namespace walsim::cli {

// Every combination that --set asks for, with the last option varying fastest. Without --set there
// is one, and it is empty. The values of the settings in `scripts` are taken whole.
std::vector<std::vector<Assignment>> combinations(const Arguments& arguments,
                                                  std::span<const std::string_view> scripts = {});

// A scenario after the options have been applied, with one value for each --set.
struct Variant {
  // Such as "stale-fd with read_path=v4", and "stale-fd-v4" for a file.
  [[nodiscard]] std::string title() const;
  [[nodiscard]] std::string file_name() const;

  Scenario scenario;
  std::vector<std::string> bugs;
  std::vector<Assignment> assignments;  // from --set, as the settings spell them
};

// Applies --bug, --conf, --set, --property and --reach. Throws InputError if any variant cannot be
// built.
std::vector<Variant> variants_of(const Scenario& base, const Arguments& arguments);

// One such, with these in place of --set.
Variant variant_with(const Scenario& base, std::vector<Assignment> assignments,
                     const Arguments& arguments);

// Runs each variant and prints its report, as text or JSON. Several end with a table.
ExitCode run_variants(const std::vector<Variant>& variants, const Arguments& arguments,
                      const std::function<Report(const Variant&)>& run);

// The same, with a budget for each that lasts until its report has been printed.
ExitCode run_within_budgets(const std::vector<Variant>& variants, const Arguments& arguments,
                            const std::function<Report(const Variant&)>& run);

}  // namespace walsim::cli
