#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/measure/results.hpp"
#include "cli/options.hpp"
#include "cli/output/output_files.hpp"
#include "cli/output/terminal.hpp"

namespace walsim::cli {
namespace {

constexpr std::int64_t kDefaultSeeds = 3;
constexpr std::int64_t kMostSeeds = 1000;
constexpr std::int64_t kLargestFirstSeed = (std::int64_t{1} << 53U) - kMostSeeds;

constexpr Option kProfile{"--profile", "FILE",
                          "What things cost; `walsim list profiles default` prints one to edit"};
constexpr Option kFirstSeed{"--seed", "N", "The same seed gives the same numbers. Default: 1",
                            number_in<0, kLargestFirstSeed>};
constexpr Option kSeedCount{"--runs", "N", "How many seeds, from that one on. Default: 3",
                            number_in<1, kMostSeeds>};
constexpr Option kExport{"--out", "FILE",
                         "Also write a chart (.svg) or all figures (.csv, .json); may be repeated"};
constexpr Option kExportFormat{"--format", "text|csv|svg|json",
                               "What to write, where --out is missing or its name does not tell"};

std::string results_json(const Plan& plan) {
  std::string lines;
  for (const Combination& each : plan.combinations) {
    lines += to_json(result_json(plan, each)).text + "\n";
  }
  return lines;
}

struct ExportFormat {
  std::string_view name;
  std::string (*write)(const Plan&);
};

constexpr std::array<ExportFormat, 3> kExportFormats{
    {{"csv", results_csv}, {"svg", results_svg}, {"json", results_json}}};

struct MeasureExport {
  const ExportFormat* format;
  OutputFiles files;
};

const ExportFormat* export_format(std::string_view name) {
  for (const ExportFormat& format : kExportFormats) {
    if (format.name == name) return &format;
  }
  return nullptr;
}

// Fails before any work is done if a file cannot be written.
std::vector<MeasureExport> exports_of(const Arguments& arguments) {
  const ExportFormat* chosen = export_format(arguments.value(kExportFormat).value_or(""));
  std::vector<MeasureExport> exports;
  if (chosen != nullptr && !arguments.has(kExport))
    exports.push_back({chosen, OutputFiles(arguments)});
  for (const std::string& path : arguments.values(kExport)) {
    const OutputFiles files(arguments, path);
    const ExportFormat* named = export_format(sim::lowercase(sim::split(path, ".").back()));
    if (named == nullptr && chosen == nullptr) {
      throw sim::InputError(fmt::format(
          "--out {:.200}: end the name in .svg, .csv or .json, or name one with --format", path));
    }
    if (named != nullptr && chosen != nullptr && named != chosen) {
      throw sim::InputError(
          fmt::format("--format {} does not fit --out {:.200}", chosen->name, path));
    }
    exports.push_back({named != nullptr ? named : chosen, files});
  }
  return exports;
}

ExitCode run_measure_command(const Arguments& arguments) {
  Plan plan{sim::Registry<model::Study>::named(arguments.operands[0]),
            static_cast<std::uint64_t>(arguments.number(kFirstSeed).value_or(1)),
            static_cast<std::uint64_t>(arguments.number(kSeedCount).value_or(kDefaultSeeds))};
  std::vector<MeasureExport> exports = exports_of(arguments);
  add_sweeps(plan, study_settings(plan.study, arguments.value(kProfile)), arguments);
  if (!plan.ignored.empty()) {
    warn("the model has no use for " + sim::join({plan.ignored.begin(), plan.ignored.end()}, ", "));
  }
  for (const std::string& caveat : plan.caveats) warn(caveat);
  run_plan(plan, arguments);

  print(arguments.has(kJson) ? results_json(plan) : results_text(plan));
  for (MeasureExport& each : exports) {
    const std::string path = each.files.save(plan.study.name, fmt::format(".{}", each.format->name),
                                             each.format->write(plan));
    if (arguments.has(kJson)) {
      warn("wrote " + path);
    } else {
      print(fmt::format("Wrote {}\n", shell_quoted(path)));
    }
  }
  ExitCode highest = ExitCode::success;
  for (const Combination& each : plan.combinations) highest = std::max(highest, each.code);
  return highest;
}

const sim::Register<Command> measure_command{{
    .name = "measure",
    .summary = "Count I/O and wakeups, and time them on a virtual clock",
    .operands = {{"STUDY", "A name from `walsim list studies`, such as reads"}},
    .options = {kSet, kProfile, kFirstSeed, kSeedCount, kThreads, kMaxTime, kMaxMemory, kExport,
                kExportFormat, kForce, kJson},
    .run = run_measure_command,
}};

}  // namespace
}  // namespace walsim::cli
