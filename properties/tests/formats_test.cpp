// Traces, scenarios and scripts: what is written reads back the same, and a damaged file is either
// used or refused with an InputError.
#include <unistd.h>

#include <fstream>

#include "cli/input/built_in.hpp"
#include "cli/input/scenario.hpp"
#include "cli/input/text_file.hpp"
#include "cli/script/script_file.hpp"
#include "properties/generators/plans.hpp"
#include "properties/tests/generators.hpp"
#include "sim/fuzz/cases.hpp"
#include "sim/process/execution.hpp"
#include "sim/schedule/random_run.hpp"
#include "sim/trace/recorder.hpp"
#include "sim/trace/replay.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::properties {
namespace {

class TemporaryFile : sim::Pinned {
 public:
  explicit TemporaryFile(const std::string& content) {
    close(mkstemp(path.data()));
    std::ofstream(path, std::ios::binary) << content;
  }
  ~TemporaryFile() { unlink(path.c_str()); }

  std::string path = testing::TempDir() + "walsim-XXXXXX";
};

template <class T>
const T& any_of(const std::vector<T>& values) {
  return values[any_between(0, values.size() - 1)];
}

std::string mutated(std::string text) {
  static const std::vector<std::string> pieces = {"\"", "[",  "]", "{",     "}",    ",",    "=",
                                                  "\n", "-1", "0", "1e999", "null", "\xFF", {'\0'}};
  for (auto edits = any_between(1, 3); edits > 0 && !text.empty(); --edits) {
    const std::size_t at = any_between(0, text.size() - 1);
    const std::size_t length = any_between(0, 12);
    const std::uint64_t kind = any_between(0, 9);
    if (kind == 0) {
      text.resize(at);
    } else if (kind < 4) {
      text.replace(at, length, any_of(pieces));
    } else if (kind < 6) {
      text.insert(at, text.substr(any_between(0, text.size() - 1), length));
    } else if (const std::size_t digit = text.find_first_of("0123456789", at);
               digit < text.size()) {
      // This kind of damage gets past the parser.
      text[digit] = static_cast<char>('0' + length % 10);
    }
  }
  return text;
}

// Any other exception, or a crash, fails the property.
void use_or_refuse(const std::string& text, sim::FunctionRef<void(const std::string& path)> use) {
  const TemporaryFile file(text);
  try {
    use(file.path);
    RC_TAG("used");
  } catch (const sim::InputError& error) {
    RC_ASSERT(error.what() != std::string());
    RC_TAG("refused");
  }
}

// With a small ring, which keeps its trace small.
sim::Case any_case() {
  static const sim::Cases cases = [] {
    cli::Scenario scenario = cli::load_scenario("primary");
    scenario.apply({{"wal_buffers", "2", ""}});
    scenario.experiment.goals.clear();
    return sim::Cases{scenario.experiment,
                      sim::open_settings(*scenario.experiment.model, scenario.chosen), draw_plan};
  }();
  return cases.make(any_between(0, UINT32_MAX));
}

sim::Trace any_trace() {
  const sim::Case each = any_case();
  sim::Execution run(*each.system);
  run.keep_moves();
  run_randomly(run, each.plan, 40);
  sim::Schedule moves = run.moves();
  moves.resize(std::min<std::size_t>(moves.size(), any_between(1, 40)));
  sim::Trace trace = sim::record(each.draft.experiment().builder(), moves);
  sim::label(trace, "primary", each.draft.experiment());
  return trace;
}

RC_GTEST_PROP(Traces, ReadBackAndReplayTheSame, ()) {
  const sim::Trace trace = any_trace();
  const sim::Trace read = sim::read_trace(sim::write_trace(trace));
  RC_ASSERT(sim::write_trace(read) == sim::write_trace(trace));
  const sim::Replay replay = sim::replay_exactly(sim::experiment_of(read).builder(), read);
  RC_ASSERT(!replay.divergence);
  RC_ASSERT((replay.trace.steps == trace.steps));
}

RC_GTEST_PROP(Traces, SurviveDamage, ()) {
  use_or_refuse(mutated(sim::write_trace(any_trace())), [](const std::string& path) {
    const sim::Trace trace = cli::read_trace_file(path);
    sim::replay_exactly(sim::experiment_of(trace).builder(), trace);
  });
}

RC_GTEST_PROP(Scenarios, ReadBackTheSame, ()) {
  const sim::Case each = any_case();
  const auto& written = each.draft.settings().entries();
  std::string text = "model = \"primary\"\nproperties = [\"no-panic\"]\n[settings]\n";
  for (const auto& [name, entry] : written) {
    text += std::string(name) + " = " + sim::to_json(entry.value).text + "\n";
  }
  const cli::Scenario read = cli::load_scenario(TemporaryFile(text).path);
  for (const auto& [name, entry] : read.experiment.settings.entries()) {
    RC_ASSERT(sim::setting_text(entry.value) == sim::setting_text(written.at(name).value));
  }
}

RC_GTEST_PROP(Scenarios, SurviveDamage, ()) {
  use_or_refuse(mutated(any_of(sim::Registry<cli::ScenarioFile>::all()).text),
                [](const std::string& path) { cli::load_scenario(path).validate(); });
}

std::string any_script() {
  std::string ops = R"({"op": "begin", "k": 0})";
  for (auto count = any_between(0, 5); count > 0; --count) {
    const std::uint64_t kind = any_between(0, 4);
    const std::string amount = std::to_string(any_between(24, 20'000));
    const std::vector<std::string> kinds = {R"("insert", "bytes": )" + amount, R"("flush")",
                                            R"("read", "n": )" + amount, R"("checkpoint")",
                                            R"("switch")"};
    ops += R"(, {"op": )" + kinds[kind] + "}";
  }
  return R"({"settings": {"segment_pages": 4, "wal_buffers": 4}, "ops": [)" + ops + "]}";
}

std::string results_of(const std::string& path) {
  std::string text;
  for (const cli::ScriptCase& each : cli::read_script_file(path)) {
    text += to_json(cli::case_json(each, model::run_script(each.script))).text + "\n";
  }
  return text;
}

RC_GTEST_PROP(Scripts, GiveTheSameResultsWhenReadBack, ()) {
  const std::string results = results_of(TemporaryFile(any_script()).path);
  RC_ASSERT(results_of(TemporaryFile(results).path) == results);
}

RC_GTEST_PROP(Scripts, SurviveDamage, ()) {
  const std::string script = any_script();
  const bool with_results = any_between(0, 1) == 1;
  use_or_refuse(mutated(with_results ? results_of(TemporaryFile(script).path) : script),
                [](const std::string& path) { results_of(path); });
}

}  // namespace
}  // namespace walsim::properties
