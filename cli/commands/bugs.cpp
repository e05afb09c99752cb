#include <fmt/core.h>

#include "cli/input/bug.hpp"
#include "cli/input/built_in.hpp"
#include "cli/options.hpp"
#include "cli/output/table.hpp"
#include "cli/output/trace_text.hpp"
#include "cli/run/checker.hpp"
#include "cli/run/report_text.hpp"
#include "cli/run/violation.hpp"

namespace walsim::cli {
namespace {

// One search, and what it should come to.
struct Trial {
  std::string title;
  std::string file_name;
  Scenario scenario;
  Verdict expected;
};

struct BugTrials {
  Bug bug;
  Trial faulty;
  std::vector<Trial> wrong_fixes;
  Trial fixed;
  std::vector<Trial> other_fixes{};
};

std::string titled(const std::string& words, const std::vector<Assignment>& settings) {
  std::vector<std::string> parts;
  for (const Assignment& each : settings) parts.push_back(each.text());
  return parts.empty() ? words : fmt::format("{} ({})", words, sim::join(parts, ", "));
}

BugTrials trials_of(const Bug& bug) {
  const Trial faulty{titled("With the bug", bug.faulty), bug.id,
                     bug.scenario_with(bug.faulty, bug.property), Verdict::violated};
  const Trial fixed{titled("With the fix", bug.fixed), bug.id + "-fixed",
                    bug.scenario_with(bug.fixed), Verdict::holds};
  BugTrials result{bug, faulty, {}, fixed};
  for (const WrongFix& fix : bug.wrong_fixes) {
    result.wrong_fixes.push_back({titled("With a wrong fix", fix.settings), bug.id + "-" + fix.name,
                                  bug.scenario_with(fix.settings, fix.property),
                                  Verdict::violated});
  }
  for (const OtherFix& fix : bug.other_fixes) {
    result.other_fixes.push_back({titled("With another fix", fix.settings), bug.id + "-" + fix.name,
                                  bug.scenario_with(fix.settings), Verdict::holds});
  }
  return result;
}

// Prints the trials of one bug after another, and at the end a table of all.
class BugRunner {
 public:
  explicit BugRunner(const Arguments& arguments)
      : options_(search_options(arguments)), files_(arguments), json_(arguments.has(kJson)) {}

  void run(const BugTrials& each) {
    const Bug& bug = each.bug;
    code_ = ExitCode::success;
    introduce(bug);
    const Report faulty = attempt(each.faulty, true);
    const auto wrong_fixes = attempt_each(each.wrong_fixes, bug.wrong_fixes);
    const Report fixed = attempt(each.fixed, true);
    const auto other_fixes = attempt_each(each.other_fixes, bug.other_fixes);
    if (fixed.verdict != Verdict::holds) say(version_text());
    highest_ = std::max(highest_, code_);
    table_.push_back({bug.id, verdict_text(faulty, each.faulty), verdict_text(fixed, each.fixed),
                      conclusion(code_)});
    if (!json_) return;
    print_json(sim::JsonObject()
                   .add("id", bug.id)
                   .add("as_expected", code_ == ExitCode::success)
                   .add("faulty", faulty.json())
                   .add("fixed", fixed.json())
                   .add("wrong_fixes", wrong_fixes)
                   .add("other_fixes", other_fixes));
  }

  ExitCode finish() {
    if (table_.size() > 1) {
      table_.insert(table_.begin(), {"bug", "with the bug", "with the fix", ""});
      say("\n" + format_table(table_));
    }
    return highest_;
  }

 private:
  static std::string verdict_text(const Report& report, const Trial& trial) {
    return styled(report.verdict == trial.expected ? Style::good : Style::bad,
                  verdict_name(report.verdict));
  }

  static std::string conclusion(ExitCode code) {
    if (code == ExitCode::success) return "as expected";
    return code == ExitCode::incomplete ? "incomplete" : "NOT as expected";
  }

  void say(const std::string& text) const {
    if (!json_) print(text);
  }

  void introduce(const Bug& bug) const {
    say((table_.empty() ? "" : "\n\n") + styled(Style::bold, bug.id) + "\n");
    say(wrap("  ", bug.summary));
    if (!bug.commits.empty()) say(wrap("  PostgreSQL commits: ", sim::join(bug.commits, ", ")));
  }

  template <class Fix>
  std::vector<sim::JsonObject> attempt_each(const std::vector<Trial>& trials,
                                            const std::vector<Fix>& fixes) {
    std::vector<sim::JsonObject> runs;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      runs.push_back(attempt(trials[i], false).json());
      runs.back().add("name", fixes[i].name);
    }
    return runs;
  }

  Report attempt(const Trial& trial, bool in_full) {
    const sim::Allowance allowance(options_.limits());
    Report report = check(trial.scenario, options_, trial.file_name);
    save_any_trace(report, files_, trial.file_name);
    say(fmt::format("\n{}: {}\n", styled(Style::bold, trial.title), headline(report)));
    if (!report.reason.empty()) say(wrap("  ", report.reason));
    if (const sim::Failure* failure = report.failure()) {
      say(in_full ? "\n" + summary_text(*report.trace) + "\n"
                  : wrap("  ", sim::full_message(*failure)));
      say(replay_hint(report));
    }
    if (report.verdict == Verdict::holds) say(bounds_text(report));
    if (report.verdict == Verdict::incomplete) {
      code_ = std::max(code_, ExitCode::incomplete);
    } else if (report.verdict != trial.expected) {
      code_ = ExitCode::mismatch;
      say(styled(Style::bad, trial.expected == Verdict::holds ? "  This should have held.\n"
                                                              : "  This should have failed.\n"));
    }
    return report;
  }

  sim::SearchOptions options_;
  OutputFiles files_;
  bool json_;
  Table table_;
  ExitCode code_ = ExitCode::success;  // of the bug in hand
  ExitCode highest_ = ExitCode::success;
};

ExitCode run_bugs_command(const Arguments& arguments) {
  const std::vector<std::string> ids =
      arguments.operands.empty() ? sim::Registry<BugFile>::names() : arguments.operands;
  std::vector<BugTrials> cases;
  cases.reserve(ids.size());
  for (const std::string& id : ids) cases.push_back(trials_of(load_bug(id)));
  BugRunner runner(arguments);
  for (const BugTrials& each : cases) runner.run(each);
  return runner.finish();
}

const sim::Register<Command> bugs_command{{
    .name = "bugs",
    .summary = "Find each known bug with its fix off, and clear it with its fix on",
    .operands = {{.name = "ID",
                  .help = "Names from `walsim list bugs`, or TOML files. Default: all",
                  .is_required = false,
                  .repeats = true}},
    .options = {kSearch, kReduce, kThreads, kMaxTime, kMaxMemory, kMaxPreemptions, kOut, kForce,
                kJson},
    .run = run_bugs_command,
}};

}  // namespace
}  // namespace walsim::cli
