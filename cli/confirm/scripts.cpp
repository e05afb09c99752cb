// Scripts from a file or from the generator.
#include <fmt/core.h>

#include "cli/confirm/confirm.hpp"
#include "cli/input/place.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/output_files.hpp"
#include "cli/output/terminal.hpp"
#include "real/scripts/generate.hpp"

namespace walsim::cli {
namespace {

constexpr std::int64_t kDefaultRuns = 20;

// Runs cases on one server, and prints and saves what comes of them.
class Series {
 public:
  Series(const Arguments& arguments, std::size_t planned)
      : files_(arguments),
        json_(arguments.has(kJson)),
        record_(arguments.has(kRecord)),
        planned_(planned),
        server_(chosen_postgres(arguments)) {}

  SideBySide run(const ScriptCase& each) {
    progress_.show(fmt::format("{} of {} on {}", tally_.cases, planned_, server_.version()));
    SideBySide both(each, server_);
    tally_.add(both.comparison);
    if (record_) recording_ += both.recording();
    return both;
  }

  void report(const SideBySide& both) {
    if (json_) print_json(both.json());
    if (!both.agrees()) say(both.differences_text());
  }

  // A limit ends the shrinking, and keeps the smallest disagreement so far.
  void report_shrunk(SideBySide smallest) {
    save_recording();
    const std::size_t length = smallest.each.script.ops.size();
    const std::string why = sim::why_cut_short([&] {
      real::shrink_script(smallest.each.script, [&](const model::Script& script) {
        progress_.show("shrinking from " + counted(smallest.each.script.ops.size(), "operation"));
        SideBySide both({smallest.each.id, "", script, std::nullopt}, server_);
        if (both.agrees()) return false;
        smallest = std::move(both);
        return true;
      });
    });
    if (!why.empty()) warn("shrinking was cut short: " + why);
    const std::string path = files_.save(smallest.each.id, ".jsonl", smallest.recording());
    if (json_) print_json(smallest.json().add("script", path));
    say(fmt::format("{}Shrunk from {}.\n{}To see it again: walsim script {} --verify\n",
                    smallest.differences_text(), counted(length, "operation"),
                    script_text(smallest.each.script), shell_quoted(path)));
  }

  // Whatever was done before a limit was met is still reported and saved.
  ExitCode complete(sim::FunctionRef<void()> work) {
    if (const std::string why = sim::why_cut_short(work); !why.empty()) {
      progress_.clear();
      warn(fmt::format("incomplete: {} after {} of {}", why, tally_.cases,
                       counted(planned_, "case")));
    }
    save_recording();
    if (tally_.differing > 0) {
      say(fmt::format("The model disagrees with {} in {} of {}.\n", server_.version(),
                      tally_.differing, counted(tally_.cases, "case")));
      return ExitCode::mismatch;
    }
    if (tally_.cases < planned_) return ExitCode::incomplete;
    say(tally_.agreement_with(server_.version()));
    return ExitCode::success;
  }

 private:
  void say(const std::string& text) {
    progress_.clear();
    if (!json_) print(text);
  }

  void save_recording() {
    if (recording_.empty()) return;
    progress_.clear();
    warn("the server's results are in " + files_.save("recording", ".jsonl", recording_));
    recording_.clear();
  }

  OutputFiles files_;
  bool json_;
  bool record_;
  std::size_t planned_;
  real::ScriptServer server_;
  ProgressLine progress_;
  std::string recording_;
  Tally tally_;
};

}  // namespace

ExitCode confirm_file(const std::string& path, const Arguments& arguments) {
  if (arguments.has(kOut) && !arguments.has(kRecord)) {
    throw sim::InputError("there is nothing to write to --out; add --record");
  }
  const std::vector<ScriptCase> cases = read_script_file(path);
  for (const ScriptCase& each : cases) {
    at_place(each.place, [&] {
      real::check_runnable(each.script);
      model::run_script(each.script);
    });
  }
  Series series(arguments, cases.size());
  return series.complete([&] {
    for (const ScriptCase& each : cases) series.report(series.run(each));
  });
}

ExitCode confirm_random(const Arguments& arguments) {
  const auto runs = arguments.number(kScriptRuns).value_or(kDefaultRuns);
  const auto first = arguments.number(kScriptSeed).value_or(1);
  Series series(arguments, static_cast<std::size_t>(runs));
  return series.complete([&] {
    for (std::int64_t seed = first; seed < first + runs; ++seed) {
      const model::Script script = real::random_script(static_cast<std::uint64_t>(seed));
      const SideBySide both = series.run({fmt::format("seed-{}", seed), "", script, std::nullopt});
      if (!both.agrees()) return series.report_shrunk(both);
      series.report(both);
    }
  });
}

}  // namespace walsim::cli
