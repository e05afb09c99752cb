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
#include "sim/config/sought.hpp"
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
  scenario.experiment.properties = {property};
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
  if (!sim::is_sought(property)) scenario.add_property(property, "find");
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

void print_route(const Session& session, bool is_shortest) {
  if (session.has_failed()) return;
  print(fmt::format("This is now the trace, and `step` or `continue` follows its other {}{}.\n",
                    counted(session.route()->steps.size() - session.position(), "step"),
                    is_shortest ? ", the fewest possible" : ""));
}

// The session's own properties go on being checked, so its run can go on past the event.
void follow_to_event(Session& session, const Scenario& searched, const sim::SearchResult& result) {
  const sim::Overtime overtime;
  const sim::Trace found = tidied_after(
      session.moves(), searched, sim::record(searched.experiment.builder(), result.schedule));
  print(failure_text(found));
  session.follow(session.scenario(),
                 sim::record(session.scenario().experiment.builder(), sim::schedule_of(found)));
  if (session.route()->failure)
    print(fmt::format("On the way, {}.\n",
                      sim::outcome_text(session.route()->failure->violation.property)));
  print_route(session, result.shortest);
}

// `wanted` is empty, a property, an event or the words of an error.
Scenario scenario_to_find(Scenario scenario, const std::string& wanted) {
  if (wanted.empty()) return scenario;
  std::vector<std::string> names = sim::Registry<sim::Property>::names();
  if (std::ranges::count(names, sim::lowercase(wanted)) > 0)
    return checking_only(scenario, sim::lowercase(wanted));
  std::ranges::copy(sim::Registry<sim::Goal>::names(), std::back_inserter(names));
  if (wanted.find(' ') == std::string::npos &&
      std::ranges::count(names, sim::lowercase(wanted)) == 0)
    throw sim::InputError(sim::unknown_name("property or event", wanted, names));
  scenario.seek(wanted, "find");
  scenario.validate();
  return scenario;
}

void find_violation(Explorer& explorer, Phrase& phrase) {
  Session& session = explorer.session;
  const std::string wanted = phrase.rest();
  if (session.has_failed() && wanted.empty())
    throw sim::InputError("the run has failed; go `back` first");
  Report report{.scenario = scenario_to_find(session.scenario(), wanted)};
  ProgressLine line;
  sim::SearchOptions options = options_showing(explorer, line);
  options.prefix = session.moves();
  const Stopwatch stopwatch;
  std::optional<sim::Allowance> allowance(options.limits());
  const sim::SearchResult result = sim::search(report.scenario.experiment.builder(), options);
  line.clear();
  if (result.outcome == sim::Outcome::violated && report.scenario.sought() && !wanted.empty()) {
    allowance.reset();
    return follow_to_event(session, report.scenario, result);
  }
  if (result.outcome == sim::Outcome::violated) {
    auto [scenario, route] = route_of(session, report.scenario, result);
    allowance.reset();  // the session must not be left half way
    session.follow(std::move(scenario), std::move(route));
    print(failure_text(*session.route()));
    return print_route(session, result.shortest);
  }

  const bool holds = result.outcome == sim::Outcome::holds;
  explorer.ran_out |= !holds;
  report.reason = result.why_incomplete;
  if (holds) report.note_no_violation();
  report.states = result.states;
  report.is_count_exact = result.is_count_exact;
  report.bounds = sim::Execution(session.scenario().experiment.builder()).system().bounds();
  if (holds) report.note_merges(result);
  report.seconds = stopwatch.seconds();
  print(fmt::format("From here on: {}\n{}{}", headline(report),
                    report.reason.empty() ? "" : wrap("  ", report.reason),
                    holds ? bounds_text(report) : ""));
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
     "[PROPERTY|EVENT|ERROR]",
     "Search every continuation for a violation, an event or an error, and make it the trace",
     find_violation},
    {"doomed",
     {},
     "",
     "Tell after which step of the trace its violation was unavoidable",
     find_point_of_doom},
};

}  // namespace
}  // namespace walsim::cli
