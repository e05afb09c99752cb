#include <fmt/core.h>

#include "cli/fuzz/fuzzer.hpp"
#include "cli/input/bug.hpp"
#include "cli/input/place.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "cli/run/real_server.hpp"
#include "cli/run/sweep.hpp"
#include "cli/run/violation.hpp"

namespace walsim::cli {
namespace {

// Every JSON reader holds numbers up to this exactly.
constexpr std::int64_t kLargestInJson = (std::int64_t{1} << 53U) - 1;

constexpr Option kSeed{"--seed", "N", "The same seed gives the same runs. Default: 1",
                       number_in<0, kLargestInJson>};
constexpr Option kRuns{"--runs", "N", "Default: 10000, or 200 of a real server",
                       number_in<1, kLargestInJson>};
constexpr Option kShard{"--shard", "I/N", "Make only every Nth of those runs, from the Ith on"};
constexpr Option kMaxSteps{"--max-steps", "N",
                           "When to wind a run up. Default: 100000 for each process",
                           number_in<1, kLargestInJson>};

constexpr std::int64_t kDefaultRuns = 10'000;
constexpr std::int64_t kDefaultRealRuns = 200;

sim::Shard parse_shard(const std::string& text) {
  const std::vector<std::string_view> parts = sim::split(text, "/");
  if (parts.size() != 2) {
    throw sim::InputError(fmt::format("\"{:.80}\" is not of the form I/N, such as 1/4", text));
  }
  const auto count = std::get<std::int64_t>(sim::number(1, kLargestInJson).parse(parts[1]));
  const auto place = std::get<std::int64_t>(sim::number(1, count).parse(parts[0]));
  return {static_cast<std::uint64_t>(place - 1), static_cast<std::uint64_t>(count)};
}

FuzzOptions fuzz_options(const Arguments& arguments, const Scenario& scenario) {
  FuzzOptions options{
      .campaign = {.runs = static_cast<std::uint64_t>(arguments.number(kRuns).value_or(
                       scenario.experiment.is_real() ? kDefaultRealRuns : kDefaultRuns)),
                   .threads = thread_count(arguments),
                   .limits = limits_of(arguments)},
      .seed = static_cast<std::uint64_t>(arguments.number(kSeed).value_or(1)),
      .most_steps = arguments.number(kMaxSteps)};
  if (const auto text = arguments.value(kShard)) {
    options.campaign.shard = at_place(kShard.name, [&] { return parse_shard(*text); });
    if (options.campaign.shard.index >= options.campaign.runs) {
      throw sim::InputError(fmt::format("--shard {} gets no run; raise --runs", *text));
    }
  }
  return options;
}

// A bug may need what its own scenario switches on and no generator draws, such as a crash.
void apply_settings_needed_by(const Bug& bug, Scenario& scenario) {
  const Scenario home = bug.scenario_with({});
  if (home.experiment.model != scenario.experiment.model) {
    if (ranks().rank() != 0) return;
    warn(fmt::format("{} may be out of reach in {}; its own scenario is {}", bug.id, scenario.name,
                     bug.scenario));
    return;
  }
  const sim::SettingNames drawn = sim::open_settings(*home.experiment.model, {});
  for (const std::string& name : home.chosen) {
    if (drawn.contains(name) || scenario.chosen.contains(name)) continue;
    const sim::SettingValue& value = home.experiment.settings.entries().at(name).value;
    scenario.apply({{name, sim::setting_text(value), bug.id}});
    scenario.choices.implied.insert(name);
  }
}

ExitCode run_fuzz_command(const Arguments& arguments) {
  Scenario scenario = load_scenario(arguments.operands[0]);
  attach_server(scenario, arguments);
  for (const std::string& id : arguments.values(kBug))
    apply_settings_needed_by(load_bug(id), scenario);
  const std::vector<Variant> variants = variants_of(scenario, arguments);
  const FuzzOptions options = fuzz_options(arguments, scenario);
  if (ranks().rank() != 0) {
    for (const Variant& variant : variants) fuzz(variant.scenario, options, variant.title());
    return ExitCode::success;
  }
  OutputFiles files(arguments);
  return run_within_budgets(variants, arguments, [&](const Variant& variant) {
    Report report = fuzz(variant.scenario, options, variant.title());
    save_any_trace(report, files, variant.file_name());
    return report;
  });
}

const sim::Register<Command> fuzz_command{{
    .name = "fuzz",
    .summary = "Run generated workloads and schedules, and shrink the first failure",
    .operands = {{"SCENARIO",
                  "A name from `walsim list scenarios`, such as primary, or a TOML file"}},
    .options = {kSet, kConf, kBug, kProperty, kPgConfig, kKnown, kSeed, kRuns, kShard, kThreads,
                kMaxTime, kMaxMemory, kMaxSteps, kOut, kForce, kSteps, kJson},
    .run = run_fuzz_command,
}};

}  // namespace
}  // namespace walsim::cli
