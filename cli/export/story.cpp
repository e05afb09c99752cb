#include "cli/export/story.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "cli/output/trace_text.hpp"
#include "cli/picture/values.hpp"
#include "sim/base/limits.hpp"
#include "sim/config/sought.hpp"

namespace walsim::cli {
namespace {

using sim::Effect;
using sim::TraceStep;

bool changes_target(const TraceStep& step) {
  return std::ranges::any_of(step.effects, [&](const Effect& effect) {
    return changes_cell(effect) && effect.name == step.target;
  });
}

class ArrowFinder {
 public:
  ArrowFinder(const sim::Trace& trace, const std::vector<sim::Highlight>& summary) : trace_(trace) {
    for (const sim::Highlight& highlight : summary) decisive_.insert(highlight.step);
  }

  std::vector<Arrow> arrows() {
    for (std::size_t i = 0; i < trace_.steps.size(); ++i) {
      sim::check_limits();
      for (const Effect& effect : trace_.steps[i].effects) {
        if (!effect.by_monitor) follow(i, effect);
      }
      previous_[trace_.steps[i].process] = i;
    }
    if (trace_.failure && trace_.failure->moment != sim::Failure::Moment::step) add_missed();
    return std::move(arrows_);
  }

 private:
  using StepByName = std::map<std::string_view, std::size_t>;

  void follow(std::size_t i, const Effect& effect) {
    const TraceStep& step = trace_.steps[i];
    if (effect.kind == Effect::Kind::read) read_cell(i, effect.name);
    if (effect.kind == Effect::Kind::private_read) read_variable(i, effect.name);
    if (effect.kind == Effect::Kind::restart) setters_.erase(effect.name);
    if (changes_cell(effect)) writers_[effect.name] = i;
    if (effect.kind == Effect::Kind::private_write && effect.value != effect.was) {
      setters_[step.process][effect.name] = i;
    }
  }

  void read_cell(std::size_t i, const std::string& cell) {
    const TraceStep& step = trace_.steps[i];
    last_looks_[cell][step.process] = i;
    const auto writer = writers_.find(cell);
    if (writer == writers_.end() || trace_.steps[writer->second].process == step.process) return;
    const auto previous = previous_.find(step.process);
    const bool is_wait = step.operation.find("wait") != std::string::npos && !step.timeout;
    if (is_wait && (previous == previous_.end() || previous->second < writer->second)) {
      add({Arrow::Kind::wakeup, writer->second, i, cell});
    } else if (decisive_.contains(i) && cell == step.target && !changes_target(step)) {
      add({Arrow::Kind::saw, writer->second, i, cell});
    }
  }

  // A process's own variables matter where it fails, if the summary tells how they were set.
  void read_variable(std::size_t i, const std::string& variable) {
    const auto is_reset = [&](const Effect& effect) {
      return effect.kind == Effect::Kind::private_write && effect.name == variable;
    };
    if (i + 1 != trace_.steps.size() || std::ranges::any_of(trace_.steps[i].effects, is_reset))
      return;
    const StepByName& known = setters_[trace_.steps[i].process];
    const auto setter = known.find(variable);
    if (setter == known.end() || !decisive_.contains(setter->second)) return;
    add({Arrow::Kind::saw, setter->second, i, variable});
  }

  // A process is left waiting because someone looked too early, and never again.
  void add_missed() {
    for (const std::size_t write : decisive_) {
      const TraceStep& writer = trace_.steps[write];
      if (!changes_target(writer)) continue;
      for (const auto& [process, read] : last_looks_[writer.target]) {
        const std::string& stuck = trace_.failure->process;
        if (read > write || process == writer.process || changes_target(trace_.steps[read]))
          continue;
        if (process == stuck || writer.process == stuck) {
          add({Arrow::Kind::missed, read, write, writer.target});
        }
      }
    }
  }

  void add(Arrow arrow) {
    if (joined_.emplace(arrow.from, arrow.to).second) arrows_.push_back(std::move(arrow));
  }

  const sim::Trace& trace_;
  std::set<std::size_t> decisive_;
  StepByName previous_;                                // by process
  StepByName writers_;                                 // by cell
  std::map<std::string_view, StepByName> setters_;     // by process and variable
  std::map<std::string_view, StepByName> last_looks_;  // by cell and process
  std::set<std::pair<std::size_t, std::size_t>> joined_;
  std::vector<Arrow> arrows_;
};

std::vector<std::string> deeds_of(const TraceStep& step) {
  std::vector<std::string> deeds = notes_of(step);
  deeds.insert(deeds.end(), {step.process, sim::action(step)});
  for (const Effect& effect : step.effects) {
    if (changes_cell(effect) && !effect.by_monitor) deeds.push_back(effect.name + effect.value);
  }
  return deeds;
}

}  // namespace

std::string_view Arrow::kind_name() const {
  constexpr std::array<std::string_view, 3> kNames = {"wakeup", "saw", "missed"};
  return kNames.at(static_cast<std::size_t>(kind));
}

Story::Story(const sim::Trace& trace) : lanes(trace.processes) {
  std::set<std::string> known(lanes.begin(), lanes.end());
  const auto add_lanes = [&](const std::vector<TraceStep>& steps) {
    for (const TraceStep& step : steps) {
      if (known.insert(step.process).second) lanes.push_back(step.process);
    }
  };
  add_lanes(trace.steps);
  if (trace.failure) add_lanes(trace.failure->waiting);
  if (trace.failure && !trace.steps.empty()) summary = sim::summarize(trace, kEventsInSummary);
  arrows = ArrowFinder(trace, summary).arrows();
}

std::size_t Story::lane_of(const std::string& process) const {
  return static_cast<std::size_t>(std::ranges::find(lanes, process) - lanes.begin());
}

std::size_t parting_step(const sim::Trace& one, const sim::Trace& other) {
  const std::size_t shared = std::min(one.steps.size(), other.steps.size());
  std::size_t i = 0;
  while (i < shared && deeds_of(one.steps[i]) == deeds_of(other.steps[i])) ++i;
  return i;
}

std::string trace_title(const sim::Trace& trace) {
  if (!trace.failure) return trace.scenario;
  return trace.scenario + ": " + sim::outcome_text(trace.failure->violation.property);
}

}  // namespace walsim::cli
