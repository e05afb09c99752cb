#include <algorithm>

#include "cli/export/state_graph.hpp"
#include "cli/options.hpp"
#include "cli/run/barriers.hpp"
#include "cli/run/checker.hpp"
#include "cli/run/sweep.hpp"
#include "cli/run/violation.hpp"
#include "cli/run/worst_case.hpp"

namespace walsim::cli {
namespace {

ExitCode run_check_command(const Arguments& arguments) {
  const std::vector<Variant> variants =
      variants_of(load_scenario(arguments.operands[0]), arguments);
  const sim::SearchOptions options = search_options(arguments);
  OutputFiles files(arguments);
  StateGraphs graphs(arguments);
  if (arguments.has(kBarriers)) refuse_options(arguments, {kGraph, kReach}, kBarriers.name);
  if (arguments.has(kProperty)) refuse_options(arguments, {kReach}, kProperty.name);
  if (arguments.has(kBarriers)) return check_barriers(variants, arguments, options, files);
  const ExitCode code = run_within_budgets(variants, arguments, [&](const Variant& variant) {
    Report report = check(variant.scenario, options, variant.title());
    save_any_trace(report, files, variant.file_name());
    add_worst_cases(report, files, variant.file_name());
    graphs.add_to(report, variant, options);
    return report;
  });
  return std::max(code, graphs.code());
}

const sim::Register<Command> check_command{{
    .name = "check",
    .summary = "Search every interleaving, and show the shortest failure",
    .operands = {{"SCENARIO", "A name from `walsim list scenarios`, or a TOML file"}},
    .options = {kSet, kConf, kBug, kProperty, kReach, kBarriers, kSearch, kReduce, kThreads,
                kMaxTime, kMaxMemory, kMaxPreemptions, kOut, kGraph, kForce, kSteps, kJson},
    .run = run_check_command,
}};

}  // namespace
}  // namespace walsim::cli
