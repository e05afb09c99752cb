#include "cli/run/budgets.hpp"

#include "cli/options.hpp"

namespace walsim::cli {

ExitCode run_within_budgets(const std::vector<Variant>& variants, const Arguments& arguments,
                            const std::function<Report(const Variant&)>& run) {
  const sim::Limits limits = limits_of(arguments);
  std::optional<sim::Allowance> allowance;
  return run_variants(variants, arguments, [&](const Variant& variant) {
    allowance.emplace(limits);
    return run(variant);
  });
}

}  // namespace walsim::cli
