// Breakpoints and watchpoints.
#include <fmt/core.h>

#include <algorithm>

#include "cli/explore/verb.hpp"
#include "cli/output/terminal.hpp"

namespace walsim::cli {
namespace {

std::string stop_text(const Session& session, const Stop& stop) {
  const std::string who = stop.process ? session.run().name(*stop.process) : "any process";
  return fmt::format("Stop {}: when {} {} {}.\n", stop.number, who,
                     stop.kind == Stop::Kind::function ? "enters" : "changes", stop.name);
}

void add_or_list_stops(Explorer& explorer, Phrase& phrase, Stop::Kind kind) {
  if (phrase.empty()) {
    if (explorer.stops.empty()) print("There are no breakpoints or watchpoints.\n");
    for (const Stop& stop : explorer.stops) print(stop_text(explorer.session, stop));
    return;
  }
  const auto process = phrase.process(1);
  std::string name = kind == Stop::Kind::function ? phrase.function() : phrase.value_name();
  phrase.finish();
  explorer.stops.push_back({kind, std::move(name), process, ++explorer.stops_made});
  print(stop_text(explorer.session, explorer.stops.back()));
}

void delete_stops(Explorer& explorer, Phrase& phrase) {
  const auto number = phrase.number();
  phrase.finish();
  const auto is_meant = [&](const Stop& stop) { return !number || stop.number == number; };
  if (std::erase_if(explorer.stops, is_meant) == 0 && number) {
    throw sim::InputError(fmt::format("there is no stop {}; `break` lists them", *number));
  }
}

const sim::Register<Verb> stop_verbs{
    {"break",
     {"b"},
     "[[PROCESS] FUNCTION]",
     "Stop whenever the function is entered. Alone, list all stops",
     [](Explorer& explorer, Phrase& phrase) {
       add_or_list_stops(explorer, phrase, Stop::Kind::function);
     }},
    {"watch",
     {},
     "[[PROCESS] CELL]",
     "Stop whenever a cell, an array of cells or a variable changes",
     [](Explorer& explorer, Phrase& phrase) {
       add_or_list_stops(explorer, phrase, Stop::Kind::value);
     }},
    {"delete", {"d"}, "[N]", "Remove one breakpoint or watchpoint, or all", delete_stops},
};

}  // namespace

std::optional<std::string> stop_reason(const Session& session, const Stop& stop) {
  if (stop.process && stop.process != session.moves().back().process) return std::nullopt;
  const sim::TraceStep& step = session.steps().back();
  if (stop.kind == Stop::Kind::function) {
    // Of a real process, only the calls in progress between its steps are known.
    const bool is_now_within =
        session.scenario().experiment.is_real() && std::ranges::count(step.stack, stop.name) == 0 &&
        std::ranges::count(session.stack(session.moves().back().process), stop.name) > 0;
    if (!is_now_within && !session.run().has_entered(stop.name)) return std::nullopt;
    return fmt::format("{} has entered {}", step.process, stop.name);
  }
  for (const sim::Effect& effect : step.effects) {
    const bool is_write =
        effect.kind == sim::Effect::Kind::write || effect.kind == sim::Effect::Kind::private_write;
    if (!is_write || effect.value == effect.was || !is_itself_or_element_of(effect.name, stop.name))
      continue;
    return fmt::format("{} has changed {}{} to {}", step.process, effect.name,
                       effect.was.empty() ? "" : " from " + effect.was, effect.value);
  }
  return std::nullopt;
}

}  // namespace walsim::cli
