#include "cli/output/trace_text.hpp"

#include <fmt/core.h>

#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "sim/base/limits.hpp"
#include "sim/config/sought.hpp"
#include "sim/process/event.hpp"
#include "sim/trace/summary.hpp"

namespace walsim::cli {
namespace {

using sim::Effect;
using sim::Failure;

constexpr std::size_t kStepsPrintedAtOnce = 2000;

std::string in_function(const std::string& function) {
  return function.empty() ? "" : " " + styled(Style::faint, "[" + function + "]");
}

std::string wait_text(const sim::TraceStep& wait) {
  const std::string text = fmt::format("is stuck at \"{}\"", sim::action(wait));
  return (wait.timeout ? fmt::format("{} until a timeout ({})", text, timer_text(*wait.timeout))
                       : text) +
         in_function(wait.stack.empty() ? "" : wait.stack.back());
}

// Empty for what a reader can do without.
std::string effect_text(const Effect& effect) {
  if (effect.by_monitor) return "";
  switch (effect.kind) {
    case Effect::Kind::read:
      return fmt::format("sees {} = {}", effect.name, effect.value);
    case Effect::Kind::private_read:
      return "";
    case Effect::Kind::write:
    case Effect::Kind::private_write:
      if (effect.value == effect.was) return "";
      if (effect.was.empty()) return fmt::format("{} := {}", effect.name, effect.value);
      return fmt::format("{} := {} (was {})", effect.name, effect.value, effect.was);
    case Effect::Kind::note:
      return effect.name == sim::kErrorNote ? styled(Style::bad, "raises: " + effect.value)
                                            : styled(Style::bold, effect.value);
    case Effect::Kind::fail:
      return styled(Style::bad, sim::deed_text(effect.name));
    case Effect::Kind::restart:
      break;
  }
  return fmt::format("restarts {}", effect.name);
}

bool is_overwritten(const Effect& read, const sim::TraceStep& step) {
  return std::any_of(step.effects.begin(), step.effects.end(), [&](const Effect& other) {
    return other.kind == Effect::Kind::write && other.name == read.name && other.value != other.was;
  });
}

// Never wrapped, so that it can be searched for as it stands.
std::string complaint(const Failure& failure) {
  const std::string& message = failure.violation.message;
  const std::string error = styled(Style::bad, failure.error);
  if (message.find(failure.error) != std::string::npos) return fmt::format("  {}\n", message);
  if (failure.error.find(message) != std::string::npos) {
    return fmt::format("  {} raises\n  {}\n", failure.process, error);
  }
  return fmt::format("  {}\n  and goes on to raise\n  {}\n", message, error);
}

Table event_rows(const sim::Trace& trace) {
  const Failure& failure = *trace.failure;
  const std::size_t digits = std::to_string(trace.steps.size()).size();
  Table rows;
  std::string process;
  std::string function;
  bool before_loop = failure.moment == Failure::Moment::loop;
  for (const sim::Highlight& event : sim::summarize(trace, kEventsInSummary)) {
    if (before_loop && event.step >= failure.loop_start) {
      rows.push_back({"", "", styled(Style::bad, "and then, for ever:")});
      before_loop = false;
      process.clear();
    }
    const std::string& actor = trace.steps[event.step].process;
    const bool same_process = std::exchange(process, actor) == actor;
    const bool same_function = std::exchange(function, event.function) == event.function;
    rows.push_back({styled(Style::faint, fmt::format("{:{}}", event.step + 1, digits)),
                    same_process ? "" : styled(Style::bold, actor),
                    (event.is_fault ? styled(Style::doubtful, event.text) : event.text) +
                        (same_process && same_function ? "" : in_function(function))});
  }
  return rows;
}

}  // namespace

std::string timer_text(const sim::Timeout& timeout) {
  const std::chrono::duration<double> seconds = timeout.duration;
  return fmt::format("{}, {}", timeout.timer, time_text(seconds.count()));
}

std::string step_text(std::size_t number, const sim::TraceStep& step) {
  const std::string_view indent = "         ";
  std::string text =
      fmt::format("{:5}  {}: {}", number, styled(Style::bold, step.process), sim::action(step));
  if (step.timeout) text += fmt::format(", which times out ({})", timer_text(*step.timeout));
  text += "\n";
  if (!step.stack.empty()) {
    text += wrap(indent, styled(Style::faint, "in " + sim::join(step.stack, " > ")));
  }
  for (const sim::Choice& choice : step.choices) {
    text += wrap(indent, fmt::format("chooses {}: {}", choice.question, choice.answer));
  }
  std::string previous;
  for (const Effect& effect : step.effects) {
    if (effect.kind == Effect::Kind::read && is_overwritten(effect, step)) continue;
    const std::string line = effect_text(effect);
    if (!line.empty() && line != std::exchange(previous, line)) text += wrap(indent, line);
  }
  return text;
}

std::string summary_text(const sim::Trace& trace) {
  const Failure& failure = *trace.failure;
  const sim::Overtime overtime;
  Table rows;
  const std::string why = sim::why_cut_short([&] {
    if (trace.is_recorded()) rows = event_rows(trace);
  });
  if (!why.empty()) return complaint(failure) + wrap("  ", "The events are left out: " + why + ".");
  for (const sim::TraceStep& wait : failure.waiting) {
    if (!sim::is_stuck(wait, failure)) continue;
    rows.push_back({"", styled(Style::bold, wait.process), wait_text(wait)});
  }
  return complaint(failure) + (rows.empty() ? "" : "\n" + format_table(rows, 2));
}

void print_steps(const sim::Trace& trace) {
  const bool loops = trace.failure && trace.failure->moment == Failure::Moment::loop;
  std::string text;
  for (std::size_t i = 0; i < trace.steps.size(); ++i) {
    if (i > 0 && i % kStepsPrintedAtOnce == 0) {
      print(std::exchange(text, {}));
      const std::string why = sim::why_cut_short([] { sim::check_limits(); });
      if (!why.empty()) return print(fmt::format("The other steps are left out: {}.\n", why));
    }
    if (loops && i == trace.failure->loop_start)
      text += "From here on, the steps repeat for ever.\n";
    text += step_text(i + 1, trace.steps[i]);
  }
  print(text);
}

}  // namespace walsim::cli
