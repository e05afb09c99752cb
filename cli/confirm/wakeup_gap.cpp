// A lost wakeup: the model finds the interleaving, and gdb forces it on the server.
#include <fmt/core.h>

#include <algorithm>

#include "cli/confirm/confirm.hpp"
#include "cli/input/place.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/trace_text.hpp"
#include "cli/run/checker.hpp"
#include "cli/run/violation.hpp"
#include "real/wakeup/gap.hpp"

namespace walsim::cli {
namespace {

constexpr const char* kDefaultTrials = "3";
constexpr std::int64_t kMostTrials = 1000;
constexpr double kStallSeconds = 1;

struct Waits {
  [[nodiscard]] std::size_t stalls() const {
    return static_cast<std::size_t>(std::count_if(
        seconds.begin(), seconds.end(), [](double wait) { return wait > kStallSeconds; }));
  }

  [[nodiscard]] std::vector<std::string> row(const std::string& title) const {
    std::vector<std::string> times;
    for (const double wait : seconds) times.push_back(time_text(wait));
    return {title, function, fmt::format("{} of {}", stalls(), seconds.size()),
            sim::join(times, ", ")};
  }

  [[nodiscard]] sim::JsonObject json() const {
    return sim::JsonObject().add("held_at", function).add("seconds", seconds);
  }

  std::string function;
  std::vector<double> seconds{};
};

std::string waits_text(const std::string& version, const Waits& gap, const Waits& control) {
  return wrap("", fmt::format("{}, with a synchronous standby. gdb holds the walsender until a "
                              "commit is flushed. The standby's next status message, every {} s "
                              "here and 10 s by default, ends the stall.",
                              version, real::kStatusInterval.count())) +
         "\n" +
         format_table({{"", "held before", "stalled", "the commit's wait after the release"},
                       gap.row("as in the trace"),
                       control.row("one step later")},
                      2);
}

}  // namespace

ExitCode confirm_wakeup_gap(const Bug& bug, const Arguments& arguments) {
  const std::string asked = arguments.value(kScriptRuns).value_or(kDefaultTrials);
  const std::int64_t runs =
      std::stoll(at_place(kScriptRuns.name, [&] { return number_in<1, kMostTrials>(asked); }));
  const bool json = arguments.has(kJson);
  OutputFiles files(arguments);
  const real::Installation postgres = chosen_postgres(arguments);
  real::find_debugger();

  Report report = check(bug.scenario_with(bug.faulty, bug.property), search_options({}), bug.id);
  sim::check_limits();
  if (report.failure() == nullptr) throw sim::ModelError("it does not show " + bug.id);
  save_any_trace(report, files, bug.id);
  const real::HoldPoints points = real::hold_points(*report.trace);
  if (!json) {
    print(fmt::format("{}\n{}\n{}\n", styled(Style::bold, bug.id), wrap("  ", bug.summary),
                      summary_text(*report.trace)));
  }

  real::HeldPrimary primary(postgres);
  Waits gap{points.gap};
  Waits control{points.control};
  for (ProgressLine progress; std::ssize(gap.seconds) < runs;) {
    progress.show(fmt::format("{} of {} on {}", gap.seconds.size(), runs, postgres.version));
    for (Waits* waits : {&gap, &control}) {
      waits->seconds.push_back(primary.commit_wait(waits->function));
    }
  }

  // Any other flush, such as the background writer's, ends a stall early.
  const bool confirmed = 2 * gap.stalls() > gap.seconds.size() && control.stalls() == 0;
  if (json) {
    print_json(sim::JsonObject()
                   .add("id", bug.id)
                   .add("server", postgres.version)
                   .add("agrees", confirmed)
                   .add("trace", report.trace_path)
                   .add("gap", gap.json())
                   .add("control", control.json()));
  } else {
    print(fmt::format(
        "{}\n{}{}\n", waits_text(postgres.version, gap, control),
        confirmed ? styled(Style::good, "Confirmed.") : styled(Style::bad, "Not confirmed."),
        report.trace_path ? " The trace is in " + *report.trace_path : ""));
  }
  return confirmed ? ExitCode::success : ExitCode::mismatch;
}

}  // namespace walsim::cli
