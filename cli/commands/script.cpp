#include <fmt/core.h>

#include "cli/input/place.hpp"
#include "cli/options.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/terminal.hpp"
#include "cli/script/comparison.hpp"
#include "cli/script/script_file.hpp"

namespace walsim::cli {
namespace {

constexpr Option kVerify{"--verify", "", "Compare the model's results with those in the file"};

// Whatever was done before a limit was met is still reported.
ExitCode run_script_command(const Arguments& arguments) {
  const sim::Allowance allowance(limits_of(arguments));
  const std::string& path = arguments.operands.front();
  const std::vector<ScriptCase> cases = read_script_file(path);
  const bool verifies = arguments.has(kVerify);
  std::vector<sim::JsonObject> results;
  Tally tally;
  std::string verdict;
  const std::string why = sim::why_cut_short([&] {
    for (const ScriptCase& each : cases) {
      sim::JsonObject result =
          case_json(each, at_place(each.place, [&] { return model::run_script(each.script); }));
      if (verifies) {
        const Comparison comparison = compare_cases(
            each.source.value(), sim::JsonNode::parse(to_json(result).text, "the result"));
        tally.add(comparison);
        if (!comparison.differences.empty()) {
          verdict += comparison.text(fmt::format("{} ({})", each.id, each.place), "the file");
        }
      }
      results.push_back(std::move(result));
    }
  });
  if (verifies && why.empty() && tally.operations == 0) {
    throw sim::InputError(path + ": no operation has a result to verify");
  }

  if (tally.differing > 0) {
    verdict += fmt::format("The model disagrees with {} of {}.\n", tally.differing,
                           counted(tally.cases, "case"));
  } else if (verifies && why.empty()) {
    verdict = tally.agreement_with("the file");
  }
  if (verifies && !arguments.has(kJson)) {
    print(verdict);
  } else {
    for (const sim::JsonObject& result : results) print_json(result);
    fmt::print(stderr, "{}", verdict);
  }
  if (!why.empty()) {
    warn(fmt::format("incomplete: {} after {} of {}", why, results.size(),
                     counted(cases.size(), "case")));
  }
  if (tally.differing > 0) return ExitCode::mismatch;
  return why.empty() ? ExitCode::success : ExitCode::incomplete;
}

const sim::Register<Command> script_command{{
    .name = "script",
    .summary = "Run sequences of WAL operations at real sizes, one after another",
    .operands = {{"FILE", "Cases as JSON, one a line; - is standard input"}},
    .options = {kVerify, kWholeTime, kMaxMemory, kJson},
    .run = run_script_command,
}};

}  // namespace
}  // namespace walsim::cli
