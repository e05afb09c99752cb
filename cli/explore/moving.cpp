// The commands that take steps, and take them back.
#include <fmt/core.h>

#include <algorithm>

#include "cli/explore/session_text.hpp"
#include "cli/explore/verb.hpp"
#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/trace_text.hpp"
#include "cli/signals.hpp"

namespace walsim::cli {
namespace {

using sim::ProcessId;
using sim::Readiness;

// Every step is kept with all its effects, so a run that never rests must be stopped.
constexpr std::size_t kMostStepsAtOnce = 20'000;
constexpr std::size_t kMostEventsAtOnce = 16;

struct Trip {
  // Who takes the next step, if anyone does. It is told whether a timer may run out for that.
  std::function<std::optional<ProcessId>(bool may_time_out)> driver;

  // Asked after each step. The text, which may be empty, says what was reached.
  std::function<std::optional<std::string>()> arrival = [] { return std::nullopt; };

  // Otherwise only the first step may be a timeout, or one that the trace has.
  bool lets_timers_run_out = false;
};

std::string last_step_text(const Session& session) {
  std::string text = step_text(session.position(), session.steps().back());
  if (session.alternatives().empty()) return text;
  Words ranges;
  for (const std::uint32_t count : session.alternatives()) {
    ranges.push_back(fmt::format("0..{}", count - 1));
  }
  return text + wrap("", "`choose " + sim::join(ranges, " ") + "` takes it with other answers.");
}

std::optional<std::string> reason_to_halt(const Explorer& explorer, const Trip& trip,
                                          std::size_t taken) {
  if (explorer.session.has_failed()) return "";
  for (const Stop& stop : explorer.stops) {
    const auto reason = stop_reason(explorer.session, stop);
    if (reason) return fmt::format("Stop {}: {}.", stop.number, *reason);
  }
  if (auto arrival = trip.arrival()) return arrival;
  if (interrupted()) return "Interrupted.";
  if (taken < kMostStepsAtOnce) return std::nullopt;
  return "Paused after " + counted(taken, "step") + ".";
}

std::string dead_end_text(const Session& session) {
  if (session.run().at_rest()) {
    return std::string("No process is ready, and nothing is violated in this run.") +
           (session.next_in_turn(true) ? " `continue` lets a timer run out." : "");
  }
  const ProcessId last = session.moves().back().process;
  const bool is_over = session.run().readiness(last) == Readiness::finished;
  return session.run().name(last) + (is_over ? " has finished." : " has to wait.");
}

void travel(Explorer& explorer, const Trip& trip) {
  Session& session = explorer.session;
  if (session.has_failed()) throw sim::InputError("the run has failed; go `back` first");
  const std::size_t start = session.position();
  std::optional<std::string> halt;
  while (!halt) {
    const auto process = trip.driver(trip.lets_timers_run_out || session.position() == start);
    if (!process) break;
    session.take(*process);
    halt = reason_to_halt(explorer, trip, session.position() - start);
  }
  if (!halt) halt = dead_end_text(session);
  std::string text = session.position() == start + 1
                         ? last_step_text(session)
                         : events_text(session, start, kMostEventsAtOnce);
  if (!halt->empty()) text += wrap("", *halt);
  print(text + standing_text(session));
}

// A trip of that process alone; or of all, in turn.
Trip trip_of(const Session& session, std::optional<ProcessId> process) {
  if (!process) return {[&](bool may_time_out) { return session.next_in_turn(may_time_out); }};
  const std::string& name = session.run().name(*process);
  if (!session.has_failed() && session.run().readiness(*process) == Readiness::finished) {
    throw sim::InputError(name + " has finished");
  }
  if (!session.has_failed() && session.run().readiness(*process) == Readiness::blocked) {
    throw sim::InputError(name + " is blocked at " + prospect_text(session, *process));
  }
  return {[&session, process](bool may_time_out) {
    const Readiness readiness = session.run().readiness(*process);
    const bool can =
        readiness == Readiness::ready || (may_time_out && readiness == Readiness::timeout);
    return can ? process : std::nullopt;
  }};
}

std::size_t count_from(Phrase& phrase) {
  const std::size_t count = phrase.number().value_or(1);
  phrase.finish();
  if (count == 0) throw sim::InputError("N must be at least 1");
  return count;
}

std::optional<std::string> arrived_if(bool condition) {
  return condition ? std::optional<std::string>("") : std::nullopt;
}

void take_steps(Explorer& explorer, Phrase& phrase) {
  const Session& session = explorer.session;
  const auto process = phrase.process();
  std::size_t left = count_from(phrase);
  Trip trip = process ? trip_of(session, process) : Trip{[&](bool) { return session.in_focus(); }};
  trip.arrival = [&] { return arrived_if(--left == 0); };
  trip.lets_timers_run_out = true;
  travel(explorer, trip);
}

using Stack = std::vector<std::string>;

// Whether the process is still within the calls that `outer` lists, and not in later ones like
// them.
bool is_still_within(const Session& session, ProcessId process, const Stack& outer) {
  const Stack stack = session.stack(process);
  if (std::ranges::mismatch(outer, stack).in1 != outer.end()) return false;
  return outer.empty() || !stop_reason(session, {Stop::Kind::function, outer.back(), process});
}

ProcessId named_or_in_focus(const Session& session, std::optional<ProcessId> named) {
  const auto process = named ? named : session.in_focus();
  if (!process) throw sim::InputError("no process can go on");
  return *process;
}

void step_over_calls(Explorer& explorer, Phrase& phrase) {
  const Session& session = explorer.session;
  const ProcessId process = named_or_in_focus(session, phrase.process());
  std::size_t left = count_from(phrase);
  Trip trip = trip_of(session, process);
  Stack outer = session.stack(process);
  trip.arrival = [&] {
    const Stack stack = session.stack(process);
    if (stack.size() > outer.size() && is_still_within(session, process, outer)) {
      return arrived_if(false);
    }
    outer = stack;
    return arrived_if(--left == 0);
  };
  travel(explorer, trip);
}

void finish_call(Explorer& explorer, Phrase& phrase) {
  const Session& session = explorer.session;
  const ProcessId process = named_or_in_focus(session, phrase.process());
  phrase.finish();
  Trip trip = trip_of(session, process);
  const Stack outer = session.stack(process);
  trip.arrival = [&]() -> std::optional<std::string> {
    if (is_still_within(session, process, outer)) return std::nullopt;
    return fmt::format("{} has left {}.", session.run().name(process), outer.back());
  };
  travel(explorer, trip);
}

void run_until(Explorer& explorer, Phrase& phrase) {
  const auto process = phrase.process(1);
  const Stop goal{Stop::Kind::function, phrase.function(), process};
  phrase.finish();
  Trip trip = trip_of(explorer.session, process);
  trip.arrival = [&] {
    const auto reason = stop_reason(explorer.session, goal);
    return reason ? *reason + "." : reason;
  };
  travel(explorer, trip);
}

void run_on(Explorer& explorer, Phrase& phrase) {
  const auto process = phrase.process();
  phrase.finish();
  travel(explorer, trip_of(explorer.session, process));
}

void go_back(Explorer& explorer, Phrase& phrase) {
  Session& session = explorer.session;
  const std::size_t count = count_from(phrase);
  if (session.position() == 0) throw sim::InputError("this is the start");
  session.go_back_to(session.position() - std::min(count, session.position()));
  print(standing_text(session));
}

void go_to_step(Explorer& explorer, Phrase& phrase) {
  Session& session = explorer.session;
  const auto step = phrase.number();
  phrase.finish();
  const auto& route = session.route();
  const bool by_route = session.is_on_route() || (route && route->failure);
  const std::size_t last = by_route ? route->steps.size() : session.position();
  if (!step || step > last) throw sim::InputError(fmt::format("name a step from 0 to {}", last));
  by_route ? session.go_to_on_route(*step) : session.go_back_to(*step);
  print((*step > 0 ? last_step_text(session) : "") + standing_text(session));
}

void choose_again(Explorer& explorer, Phrase& phrase) {
  Session& session = explorer.session;
  if (session.alternatives().empty()) throw sim::InputError("the last step had no choice to make");
  const sim::Move before = session.moves().back();
  sim::Move move{before.process};
  while (const auto answer = phrase.number()) {
    move.choices.push_back(static_cast<std::uint32_t>(std::min<std::size_t>(*answer, UINT32_MAX)));
  }
  phrase.finish();
  // Which questions come, and how many answers they have, depends on the earlier answers.
  const auto retake = [&](const sim::Move& other) {
    session.go_back_to(session.position() - 1);
    session.take(other);
  };
  retake(move);
  const auto& taken = session.moves().back().choices;
  if (std::ranges::mismatch(move.choices, taken).in1 != move.choices.end()) {
    retake(before);
    throw sim::InputError("the step does not have those answers");
  }
  print(last_step_text(session) + standing_text(session));
}

const sim::Register<Verb> moving_verbs{
    {"step",
     {"s"},
     "[PROCESS] [N]",
     "Take N steps: of that process, or else of the one marked *",
     take_steps,
     Verb::Repeat::on_enter},
    {"next",
     {"n"},
     "[PROCESS] [N]",
     "Take a step, and go through any calls that it leads into",
     step_over_calls,
     Verb::Repeat::on_enter},
    {"finish",
     {},
     "[PROCESS]",
     "Run one process until its innermost function returns",
     finish_call,
     Verb::Repeat::on_enter},
    {"until",
     {"u"},
     "[PROCESS] FUNCTION",
     "Run that process, or all, until the function is entered",
     run_until,
     Verb::Repeat::on_enter},
    {"continue",
     {"c"},
     "[PROCESS]",
     "Run that process until it waits, or all until none is ready",
     run_on,
     Verb::Repeat::on_enter},
    {"back", {}, "[N]", "Take N steps back", go_back, Verb::Repeat::on_enter},
    {"goto", {}, "N", "Go to the moment after step N of the trace", go_to_step},
    {"choose",
     {},
     "N...",
     "Take the last step again with other answers, such as what a crash loses",
     choose_again},
};

}  // namespace
}  // namespace walsim::cli
