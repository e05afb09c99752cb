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

// Later differences in a case mostly follow from the first.
constexpr std::size_t kMostShownPerCase = 5;

std::string differences_text(const ScriptCase& each, const std::vector<Difference>& differences) {
  std::string text = fmt::format("{} ({}) differs in {}:\n", each.id, each.place,
                                 counted(differences.size(), "field"));
  for (std::size_t i = 0; i < std::min(differences.size(), kMostShownPerCase); ++i) {
    text += fmt::format("  {}: the file has {:.200}, the model {:.200}\n", differences[i].field,
                        differences[i].recorded, differences[i].actual);
  }
  return text;
}

class Verification {
 public:
  void add(const ScriptCase& each, const sim::JsonObject& result) {
    const Comparison comparison = compare_cases(
        each.source.value(), sim::JsonNode::parse(to_json(result).text, "the result"));
    ++cases_;
    operations_ += comparison.operations;
    fields_ += comparison.fields;
    if (comparison.differences.empty()) return;
    ++differing_;
    differences_ += differences_text(each, comparison.differences);
  }

  [[nodiscard]] bool is_empty() const { return operations_ == 0; }
  [[nodiscard]] bool agrees() const { return differing_ == 0; }

  [[nodiscard]] std::string text() const {
    if (!agrees()) {
      return differences_ + fmt::format("The model disagrees with {} of {}.\n", differing_,
                                        counted(cases_, "case"));
    }
    return fmt::format("The model agrees with the file: {} of {} in {}.\n",
                       counted(fields_, "field"), counted(operations_, "operation"),
                       counted(cases_, "case"));
  }

 private:
  std::string differences_;
  std::size_t cases_ = 0;
  std::size_t operations_ = 0;
  std::size_t fields_ = 0;
  std::size_t differing_ = 0;
};

// Whatever was done before a limit was met is still reported.
ExitCode run_script_command(const Arguments& arguments) {
  const sim::Allowance allowance(limits_of(arguments));
  const std::string& path = arguments.operands.front();
  const std::vector<ScriptCase> cases = read_script_file(path);
  const bool verifies = arguments.has(kVerify);
  std::vector<sim::JsonObject> results;
  Verification verification;
  const std::string why = sim::why_cut_short([&] {
    for (const ScriptCase& each : cases) {
      sim::JsonObject result =
          case_json(each, at_place(each.place, [&] { return model::run_script(each.script); }));
      if (verifies) verification.add(each, result);
      results.push_back(std::move(result));
    }
  });
  if (verifies && why.empty() && verification.is_empty()) {
    throw sim::InputError(path + ": no operation has a result to verify");
  }

  const std::string verdict =
      verifies && (why.empty() || !verification.agrees()) ? verification.text() : "";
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
  if (!verification.agrees()) return ExitCode::mismatch;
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
