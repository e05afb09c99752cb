#include <fmt/core.h>

#include <filesystem>

#include "cli/explore/prompt.hpp"
#include "cli/input/place.hpp"
#include "cli/input/saved_scenario.hpp"
#include "cli/input/text_file.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "cli/run/checker.hpp"
#include "cli/run/real_server.hpp"
#include "cli/run/sweep.hpp"
#include "sim/trace/replay.hpp"

namespace walsim::cli {
namespace {

constexpr Option kSetOne{"--set", "NAME=VALUE", "Override a setting"};

bool is_trace_file(const std::string& operand) {
  std::error_code ignored;
  if (operand.ends_with(".json")) return true;
  return std::filesystem::is_regular_file(operand, ignored) && !operand.ends_with(".toml") &&
         holds_json_object(operand);
}

// The saved run as it goes under the scenario, which options may have changed.
sim::Trace route_from(const sim::Trace& saved, const Scenario& scenario, bool changed) {
  sim::Replay result = sim::replay_on(*scenario.experiment.subjects()(), saved,
                                      changed ? sim::Fidelity::loose : sim::Fidelity::exact);
  if (result.divergence) {
    warn(fmt::format("the run leaves the saved trace at step {}: {}",
                     std::min(result.divergence->step + 1, saved.steps.size()),
                     result.divergence->reason));
  }
  return std::move(result.trace);
}

ExitCode run_explore_command(const Arguments& arguments) {
  const std::string& operand = arguments.operands[0];
  if (operand == "-") throw sim::InputError("explore needs standard input for its commands");
  std::optional<sim::Allowance> for_opening(limits_of(arguments));
  std::optional<sim::Trace> trace;
  if (is_trace_file(operand)) trace = read_trace_file(operand);
  Scenario base =
      trace ? at_place(operand, [&] { return scenario_of(*trace); }) : load_scenario(operand);
  attach_server(base, arguments);
  if (const auto adapted = trace ? adapt(*trace, base) : std::nullopt)
    warn(adaptation_text(*adapted));
  const std::vector<Variant> variants = variants_of(base, arguments);
  if (variants.size() > 1) throw sim::InputError("--set: explore takes one value for each setting");

  // What must happen in some run need not happen after any one prefix.
  Scenario scenario = variants[0].scenario;
  scenario.experiment.goals.clear();
  if (trace) trace = route_from(*trace, scenario, departs_from(*trace, scenario, arguments));
  for_opening.reset();
  Explorer explorer{{std::move(scenario), std::move(trace)}, search_options(arguments)};
  return run_prompt(explorer, variants[0].title());
}

const sim::Register<Command> explore_command{{
    .name = "explore",
    .summary = "Step through interleavings at a prompt",
    .operands = {{"SCENARIO|TRACE", "A scenario as for `check`, or a saved trace"}},
    .options = {kSetOne, kConf, kBug, kProperty, kPgConfig, kKnown, kThreads, kMaxTime, kMaxMemory},
    .run = run_explore_command,
}};

}  // namespace
}  // namespace walsim::cli
