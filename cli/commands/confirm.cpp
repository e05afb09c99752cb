#include "cli/confirm/confirm.hpp"

#include <fmt/core.h>

#include "cli/input/built_in.hpp"

namespace walsim::cli {
namespace {

constexpr std::string_view kStaleDescriptor = "buffer-read-leaves-stale-fd";
constexpr Option kSaveTo{kOut.name, kOut.value,
                         "Where the recording or the trace goes. Default: a new file"};

ExitCode run_confirm_command(const Arguments& arguments) {
  const sim::Allowance allowance(limits_of(arguments));
  if (arguments.has(kRandom) == !arguments.operands.empty()) {
    throw sim::InputError("give one of a script file, a bug's ID and --random");
  }
  if (arguments.has(kRandom)) return confirm_random(arguments);

  const std::string& operand = arguments.operands.front();
  const std::string id = sim::lowercase(operand);
  if (id == kStaleDescriptor) {
    refuse_options(arguments, {kScriptRuns, kScriptSeed}, id);
    return confirm_stale_descriptor(load_bug(id), arguments);
  }
  if (const std::vector<Finding> findings = findings_of(id); !findings.empty()) {
    refuse_options(arguments, {kRecord, kScriptSeed}, id);
    return confirm_findings(findings, arguments);
  }
  if (operand != "-" && operand.find_first_of("./") == std::string::npos &&
      access(operand.c_str(), F_OK) != 0) {
    throw sim::InputError(fmt::format("\"{:.80}\" is no file, and the bugs to confirm are {}, {}",
                                      operand, kStaleDescriptor,
                                      sim::join(sim::Registry<FindingFile>::names(), ", ")));
  }
  refuse_options(arguments, {kScriptRuns, kScriptSeed}, "a script file");
  return confirm_file(operand, arguments);
}

const sim::Register<Command> confirm_command{{
    .name = "confirm",
    .summary = "Do the same on a throw-away PostgreSQL server, and compare",
    .operands = {{.name = "FILE|ID",
                  .help = "A script file, a bug from `walsim list findings`, or "
                          "buffer-read-leaves-stale-fd",
                  .is_required = false}},
    .options = {kPgConfig, kRandom, kScriptRuns, kScriptSeed, kRecord, kWholeTime, kMaxMemory,
                kSaveTo, kForce, kJson},
    .run = run_confirm_command,
}};

}  // namespace
}  // namespace walsim::cli
