#include "cli/explore/session_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/trace_text.hpp"
#include "cli/picture/values.hpp"
#include "sim/config/sought.hpp"

namespace walsim::cli {
namespace {

// A cell that a guard reads, and who made it so.
std::string obstacle_text(const Session& session, const sim::Effect& read) {
  const std::string fact = fmt::format("{} is {}", read.name, read.value);
  const auto is_change = [&](const sim::Effect& effect) {
    return changes_cell(effect) && effect.name == read.name;
  };
  for (std::size_t number = session.position(); number > 0; --number) {
    const sim::TraceStep& step = session.steps()[number - 1];
    if (std::ranges::none_of(step.effects, is_change)) continue;
    return fmt::format("{} since {}'s step {}", fact, step.process, number);
  }
  return fact;
}

std::string readiness_word(sim::Readiness readiness) {
  switch (readiness) {
    case sim::Readiness::ready:
      return styled(Style::good, "ready");
    case sim::Readiness::timeout:
      return styled(Style::doubtful, "asleep");
    case sim::Readiness::blocked:
      return styled(Style::doubtful, "blocked");
    case sim::Readiness::finished:
      break;
  }
  return styled(Style::faint, "finished");
}

std::string position_text(const Session& session) {
  const std::string place =
      session.position() == 0 ? "At the start" : fmt::format("After step {}", session.position());
  if (!session.route()) return place;
  const std::size_t length = session.route()->steps.size();
  if (session.is_on_route()) {
    return fmt::format("{} of the trace's {}", place,
                       session.position() == 0 ? counted(length, "step") : grouped(length));
  }
  if (session.steps_on_route() == length) return place;
  return fmt::format("{}, off the trace since step {}", place, session.steps_on_route() + 1);
}

}  // namespace

std::string events_text(const Session& session, std::size_t first, std::size_t most) {
  const std::size_t digits = std::to_string(session.position()).size();
  Table rows;
  for (std::size_t i = first; i < session.position(); ++i) {
    const sim::TraceStep& step = session.steps()[i];
    for (const std::string& note : notes_of(step)) {
      rows.push_back({styled(Style::faint, fmt::format("{:{}}", i + 1, digits)),
                      styled(Style::bold, step.process), note});
    }
  }
  if (rows.size() <= most) return format_table(rows, 2);
  const std::size_t left_out = rows.size() - most;
  rows.erase(rows.begin(), rows.end() - static_cast<std::ptrdiff_t>(most));
  return styled(Style::faint,
                fmt::format("  ({}; see `log`)", counted(left_out, "earlier event"))) +
         "\n" + format_table(rows, 2);
}

std::string prospect_text(const Session& session, sim::ProcessId process) {
  const sim::Readiness readiness = session.run().readiness(process);
  if (readiness == sim::Readiness::finished) return "";
  const sim::TraceStep next = session.run().describe(process);
  std::string text = sim::action(next);
  if (!next.stack.empty()) text += " in " + next.stack.back();
  if (next.timeout) return fmt::format("{}, until a timeout ({})", text, timer_text(*next.timeout));
  if (readiness == sim::Readiness::ready) return text;
  std::vector<std::string> obstacles;
  for (const sim::Effect& effect : next.effects) {
    if (effect.kind == sim::Effect::Kind::read) obstacles.push_back(obstacle_text(session, effect));
  }
  return obstacles.empty() ? text : text + ", as " + sim::join(obstacles, ", and ");
}

std::string processes_table(const Session& session) {
  const auto focus = session.has_failed() ? std::nullopt : session.in_focus();
  Table rows;
  for (const sim::ProcessId id : session.run().processes()) {
    rows.push_back({(id == focus ? "* " : "  ") + session.run().name(id),
                    readiness_word(session.run().readiness(id)), prospect_text(session, id)});
  }
  return styled(Style::bold, position_text(session) + ":") + "\n" + format_table(rows);
}

std::string standing_text(const Session& session) {
  return session.has_failed() ? failure_text(session.trace()) : processes_table(session);
}

std::string failure_text(const sim::Trace& trace) {
  return fmt::format("{} in {}:\n{}",
                     styled(Style::bad, sim::outcome_text(trace.failure->violation.property)),
                     counted(trace.steps.size(), "step"), summary_text(trace));
}

}  // namespace walsim::cli
