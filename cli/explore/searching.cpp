// The commands that look at every continuation.
#include <fmt/core.h>

#include <algorithm>

#include "cli/explore/session_text.hpp"
#include "cli/explore/verb.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/trace_text.hpp"
#include "cli/run/report.hpp"
#include "cli/run/report_text.hpp"
#include "sim/process/execution.hpp"
#include "sim/process/fs/spare_files.hpp"
#include "sim/process/obligation.hpp"
#include "sim/search/explore/doom.hpp"
#include "sim/trace/tidy.hpp"

namespace walsim::cli {
namespace {

sim::SearchOptions options_showing(const Explorer& explorer, ProgressLine& line) {
  sim::SearchOptions options = explorer.search;
  options.on_progress = [&line](const sim::Progress& progress) {
    line.show(
        fmt::format("{}: {}; Ctrl-C stops", counted(progress.states, "state"), progress.phase));
  };
  return options;
}

Scenario checking_only(Scenario scenario, const std::string& property) {
  scenario.experiment.properties.clear();
  scenario.add_property(property, "find");
  scenario.validate();
  return scenario;
}

// With fewer switches between processes, if that leaves the steps so far as they are.
sim::Trace tidied_after(const sim::Schedule& prefix, const Scenario& scenario,
                        const sim::Trace& trace) {
  sim::Trace tidier = sim::tidy(sim::executions_of(scenario.experiment.builder()), trace);
  const sim::Schedule moves = sim::schedule_of(tidier);
  return std::ranges::mismatch(prefix, moves).in1 == prefix.end() ? tidier : trace;
}

// The session goes on checking its own properties, unless one of them would fail sooner.
std::pair<Scenario, sim::Trace> route_of(const Session& session, const Scenario& searched,
                                         const sim::SearchResult& result) {
  const sim::Overtime overtime;
  const std::string& property = result.violation->property;
  const sim::Witness witness{result.schedule, result.loop_start};
  Scenario scenario = session.scenario();
  scenario.add_property(property, "find");
  sim::Trace trace = sim::record_witness(scenario.experiment.builder(), witness);
  if (!trace.failure || trace.failure->violation.property != property) {
    scenario = searched;
    trace = sim::record_witness(scenario.experiment.builder(), witness);
    print(fmt::format("Another property fails first, so only {} is checked from now on.\n",
                      property));
  }
  trace = tidied_after(session.moves(), scenario, trace);
  return {std::move(scenario), std::move(trace)};
}

void follow_finding(Session& session, std::pair<Scenario, sim::Trace> route, bool is_shortest) {
  session.follow(std::move(route.first), std::move(route.second));
  print(failure_text(*session.route()));
  if (session.has_failed()) return;
  print(fmt::format("This is now the trace, and `step` or `continue` follows its other {}{}.\n",
                    counted(session.route()->steps.size() - session.position(), "step"),
                    is_shortest ? ", the fewest possible" : ""));
}

void find_violation(Explorer& explorer, Phrase& phrase) {
  Session& session = explorer.session;
  const auto property = phrase.word();
  phrase.finish();
  if (session.has_failed() && !property)
    throw sim::InputError("the run has failed; go `back` first");
  Report report{.scenario =
                    property ? checking_only(session.scenario(), *property) : session.scenario()};
  ProgressLine line;
  sim::SearchOptions options = options_showing(explorer, line);
  options.prefix = session.moves();
  const Stopwatch stopwatch;
  std::optional<sim::Allowance> allowance(options.limits());
  const sim::SearchResult result = sim::search(report.scenario.experiment.builder(), options);
  line.clear();
  if (result.outcome == sim::Outcome::violated) {
    auto route = route_of(session, report.scenario, result);
    allowance.reset();  // the session must not be left half way
    return follow_finding(session, std::move(route), result.shortest);
  }

  const bool holds = result.outcome == sim::Outcome::holds;
  explorer.ran_out |= !holds;
  report.verdict = holds ? Verdict::holds : Verdict::incomplete;
  report.states = result.states;
  report.is_count_exact = result.is_count_exact;
  report.bounds = sim::Execution(session.scenario().experiment.builder()).system().bounds();
  if (holds) report.note_merges(result);
  report.seconds = stopwatch.seconds();
  print(fmt::format("From here on: {}\n{}", headline(report),
                    holds ? bounds_text(report) : wrap("  ", result.why_incomplete)));
}

bool is_liveness(const Scenario& scenario) {
  sim::System system;
  scenario.experiment.build(system);
  const auto* liveness = system.find<sim::Liveness>();
  return liveness != nullptr && !(liveness->obligations.empty() && liveness->rest_property.empty());
}

std::string escape_text(const Scenario& scenario, const sim::Trace& trace, const sim::Doom& doom) {
  if (!doom.escape) return "";
  sim::Schedule moves = sim::schedule_of(trace);
  moves.resize(doom.steps);
  moves.back() = *doom.escape;
  const sim::TraceStep other = sim::record(scenario.experiment.builder(), moves).steps.back();
  return fmt::format("After step {}, this one would still have left a way out:\n{}", doom.steps - 1,
                     step_text(doom.steps, other));
}

void find_point_of_doom(Explorer& explorer, Phrase& phrase) {
  phrase.finish();
  const sim::Trace trace = failing_trace(explorer.session);
  const std::string& property = trace.failure->violation.property;
  const Scenario scenario = checking_only(explorer.session.scenario(), property);
  if (is_liveness(scenario)) {
    throw sim::InputError(fmt::format(
        "{} judges whole runs, and `doomed` needs a property that fails in one step or state",
        property));
  }
  // A timer that ends a sleep early would otherwise be a way out of every lost wakeup.
  const bool at_rest = trace.failure->moment != sim::Failure::Moment::step;
  ProgressLine line;
  const sim::Allowance allowance(explorer.search.limits());
  sim::Doom doom;
  sim::with_enough_files(scenario.experiment.builder(), [&](const sim::Builder& roomy) {
    doom = sim::find_doom(roomy, sim::schedule_of(trace),
                          at_rest ? sim::Timers::only_at_rest : sim::Timers::at_any_time,
                          options_showing(explorer, line));
  });
  line.clear();
  const std::string when =
      doom.steps == 0 ? "from the start" : fmt::format("after step {}", doom.steps);
  if (!doom.why_incomplete.empty()) {
    explorer.ran_out = true;
    return print(
        wrap("", fmt::format("{}: {}. The violation seems unavoidable {}, and may be earlier.",
                             styled(Style::doubtful, "Incomplete"), doom.why_incomplete, when)));
  }
  print(wrap("", fmt::format("The violation of {} is unavoidable {}{} ({} searched).", property,
                             styled(Style::bad, when),
                             at_rest ? ", unless a timer runs out while some process is ready" : "",
                             counted(doom.states, "doomed state"))));
  if (!doom.doubts.empty()) print(wrap("  bounds: ", sim::join(doom.doubts, "; ")));
  if (doom.steps == 0) return;
  const sim::Overtime overtime;
  print(step_text(doom.steps, trace.steps[doom.steps - 1]) + escape_text(scenario, trace, doom));
}

const sim::Register<Verb> searching_verbs{
    {"find",
     {"f"},
     "[PROPERTY]",
     "Search every continuation for a violation, and make it the trace",
     find_violation},
    {"doomed",
     {},
     "",
     "Tell after which step of the trace its violation was unavoidable",
     find_point_of_doom},
};

}  // namespace
}  // namespace walsim::cli
