#include "cli/run/real_server.hpp"

#include <fmt/core.h>

#include "cli/options.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/terminal.hpp"
#include "real/platform/platform.hpp"
#include "real/scenario/counts.hpp"

namespace walsim::cli {
namespace {

// A property, and what must have happened for it to be tested.
constexpr std::array<std::pair<std::string_view, real::Count>, 5> kOccasions = {{
    {"ack-implies-durable", real::Count::recovered},
    {"standby-is-prefix-of-primary", real::Count::standby_caught_up},
    {"standby-catches-up", real::Count::standby_caught_up},
    {"shutdown-terminates", real::Count::stopped},
    {"shutdown-delivers", real::Count::stop_delivered},
}};

// True if no property was tested at all.
bool report_untested(Report& report, const sim::Coverage& coverage) {
  const std::vector<std::string>& properties = report.scenario.experiment.properties;
  std::size_t untested = 0;
  for (const auto& [property, occasion] : kOccasions) {
    if (std::ranges::count(properties, property) == 0 || coverage.counts[index(occasion)] > 0)
      continue;
    report.bounds.push_back(fmt::format("{} was not tested, as {} never happened", property,
                                        real::kCountNames.at(index(occasion))));
    ++untested;
  }
  return untested > 0 && untested == properties.size();
}

void report_exemptions(Report& report, const sim::Coverage& coverage) {
  if (const std::uint64_t reads = coverage.counts[index(real::Count::read_not_judged)];
      reads > 0 && std::ranges::count(report.scenario.experiment.properties, "no-stale-fd") > 0) {
    report.bounds.push_back(
        fmt::format("no-stale-fd did not judge {} made outside WALRead()", counted(reads, "read")));
  }
  if (const std::uint64_t lost = coverage.counts[index(real::Count::slot_lost)])
    report.bounds.push_back(counted(lost, "client") + " gave up at a slot that was lost");
  if (const std::uint64_t behind = coverage.counts[index(real::Count::standby_left_behind)])
    report.bounds.push_back(counted(behind, "standby") + " needed WAL that nothing had retained");
  if (const std::uint64_t ahead = coverage.counts[index(real::Count::standby_diverged)])
    report.bounds.push_back(counted(ahead, "standby") + " had replayed more than the promoted one");
  if (const std::uint64_t missed = coverage.counts[index(real::Count::trap_missed)])
    report.bounds.push_back(counted(missed, "trap") + " caught nobody");
}

}  // namespace

std::shared_ptr<const sim::Platform> open_server([[maybe_unused]] const real::Installation& build,
                                                 [[maybe_unused]] const real::Diff& diff) {
#if WALSIM_NATIVE
  return real::open_platform(
      build, [](const std::string& work) { warn(work); }, diff);
#else
  throw sim::InputError(
      "this walsim was built without WALSIM_NATIVE. Running a real server under the scheduler "
      "takes an x86-64 processor");
#endif
}

void attach_server(Scenario& scenario, const Arguments& arguments) {
  if (!scenario.experiment.is_real()) {
    for (const Option& option : {kPgConfig, kKnown}) {
      if (!arguments.has(option)) continue;
      throw sim::InputError(fmt::format(
          "{} is for a scenario with a real server, such as real-stream; {} runs the model",
          option.name, scenario.name));
    }
    return;
  }
  if (arguments.has(kBug)) {
    throw sim::InputError(
        "--bug switches a fix off in the model; a real server has the bugs that it was built with");
  }
  if (const auto known = arguments.value(kKnown))
    scenario.apply({{"known", *known, std::string(kKnown.name)}});
  scenario.pg_config = arguments.value(kPgConfig);
  scenario.experiment.platform =
      open_server(real::find_postgres(scenario.pg_config, real::kOldestMajorToSchedule));
}

bool departs_from(const sim::Trace& saved, const Scenario& scenario, const Arguments& arguments) {
  const auto& platform = scenario.experiment.platform;
  if (platform && saved.build && saved.build != platform->build) {
    warn(fmt::format(
        "the trace is of {}, build {}. This is another, and it is followed as far as it applies",
        saved.build->version, saved.build->hash));
    return true;
  }
  return arguments.has(kSet) || arguments.has(kBug) || arguments.has(kProperty) ||
         arguments.has(kConf) || arguments.has(kKnown);
}

void report_tallies(Report& report, const sim::Coverage& coverage) {
  sim::JsonObject known;
  std::vector<std::string> met;
  for (std::size_t i = real::kFirstKnownBug; i < real::kCountNames.size(); ++i) {
    known.add(real::kCountNames.at(i), coverage.counts[i]);
    if (coverage.counts[i] > 0)
      met.push_back(
          fmt::format("{} {}", real::kCountNames.at(i), counted(coverage.counts[i], "time")));
  }
  report.more_json.insert(report.more_json.end(),
                          {{"digest", sim::to_json(coverage.events.text())},
                           {"wal_digest", sim::to_json(coverage.output.text())},
                           {"known", to_json(known)}});
  if (!report.is_pass()) return;
  if (!met.empty()) report.bounds.push_back("known bugs passed over: " + sim::join(met, ", "));
  report.bounds.emplace_back("one process runs at a time, so no barrier is tested");
  report_exemptions(report, coverage);
  if (report_untested(report, coverage)) {
    report.verdict = Verdict::incomplete;
    report.reason = report.bounds.back();
  }
  if (coverage.counts[index(real::Count::place_unknown)] > 0) {
    report.unused.emplace_back("breakpoints");
    report.bounds.emplace_back(
        "a breakpoint was left out, as no instruction of this build begins there");
  }
  const bool has_pgbench = !report.scenario.experiment.settings.text("pgbench").empty();
  for (const std::string& name : report.scenario.chosen) {
    if (name.starts_with("pgbench_") && !has_pgbench) report.unused.push_back(name);
    if (name.find('.') != std::string::npos)
      report.bounds.push_back(name + " may be unused: the server takes any name with a dot");
  }
  const std::uint64_t early = coverage.counts[index(real::Count::run_ended_early)];
  if (early > 0)
    report.bounds.push_back(counted(early, "run") +
                            " ended early, at a known bug or at a failure of no chosen property");
  if (early + coverage.cut_short < coverage.runs) return;
  report.verdict = Verdict::incomplete;
  report.reason = early > 0 ? "no run came to its end: " + report.bounds.back()
                            : "every run met the step limit (--max-steps)";
}

}  // namespace walsim::cli
