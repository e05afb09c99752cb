#include "sim/trace/recorder.hpp"

#include <algorithm>
#include <map>

#include "sim/config/sought.hpp"
#include "sim/process/execution.hpp"
#include "sim/run/follow.hpp"

namespace walsim::sim {
namespace {

// Far enough to check what was just read, and too near for an error with another cause.
constexpr int kStepsAhead = 40;

std::string error_among(const std::vector<Effect>& effects) {
  for (const Effect& effect : effects) {
    if (effect.kind == Effect::Kind::note && effect.name == kErrorNote) return effect.value;
  }
  return {};
}

}  // namespace

Recorder::Recorder(Subject& subject, std::size_t steps, std::size_t detailed)
    : Observer(subject),
      first_values_(subject.values({})),
      first_data_(subject.structures()),
      bare_steps_(steps - std::min(steps, detailed)) {
  std::ranges::sort(first_values_);
  std::ranges::sort(first_data_, {}, &Structures::value_type::first);
  recorded_.reserve(steps);
  subject.keep_effects(bare_steps_ == 0);
}

void Recorder::before_step(ProcessId id) {
  if (subject_.steps() == bare_steps_ + 1) subject_.keep_effects(true);
  if (const ProcessId last = std::exchange(last_, id); last != id && !recorded_.empty()) {
    if (auto note = subject_.preemption_of(last)) {
      recorded_.back().effects.push_back(std::move(*note));
    }
  }
  recorded_.push_back(subject_.describe(id));
}

void Recorder::answered(std::string_view question, std::uint32_t /*count*/, std::uint32_t answer) {
  recorded_.back().choices.push_back({std::string(question), answer});
}

void Recorder::after_step(ProcessId /*id*/) {
  TraceStep& step = recorded_.back();
  step.effects = subject_.effects();
  for (Effect& effect : step.effects) {
    if (effect.kind == Effect::Kind::write || !effect.data.exists()) continue;
    Structure& told = variables_[step.process][effect.name];
    if (std::exchange(told, effect.data) == effect.data) effect.data = {};
  }
  for (const Effect& effect : step.effects) {
    if (effect.kind == Effect::Kind::restart) variables_.erase(effect.name);
  }
}

Trace Recorder::trace_of(std::vector<TraceStep> steps) const {
  Trace trace;
  for (const ProcessId id : subject_.processes()) trace.processes.push_back(subject_.name(id));
  trace.cells = first_values_;
  trace.cell_data = first_data_;
  trace.steps = std::move(steps);
  if (!subject_.violation()) return trace;

  Failure& failure = trace.failure.emplace(
      Failure{*subject_.violation(), subject_.name(subject_.violator()), subject_.moment()});
  if (failure.moment == Moment::step) failure.error = error_among(trace.steps.back().effects);
  if (failure.moment == Moment::loop) failure.loop_start = subject_.loop_start();
  if (failure.moment == Moment::step || failure.moment == Moment::loop) return trace;
  if (failure.moment == Moment::rest) failure.effects = subject_.effects();
  for (const ProcessId id : subject_.processes()) {
    const std::optional<Pending> next = subject_.pending(id);
    if (next && (!next->idle || id == subject_.violator())) {
      failure.waiting.push_back(subject_.describe(id));
    }
  }
  return trace;
}

std::string Recorder::error_ahead() {
  const ProcessId id = subject_.violator();
  for (int taken = 0; taken < kStepsAhead && subject_.readiness(id) == Readiness::ready; ++taken) {
    subject_.step(id);
    std::string error = error_among(recorded_.back().effects);
    if (!error.empty()) return error;
  }
  return {};
}

// A deadlock is certain as soon as only timers are left, but the other half of its cycle may still
// be asleep then.
void Recorder::complete_deadlock(Failure& failure) {
  for (int round = 0; round < kStepsAhead; ++round) {
    for (const ProcessId id : subject_.processes()) subject_.step(id);
  }
  for (TraceStep& wait : failure.waiting) {
    for (const ProcessId id : subject_.processes()) {
      if (!wait.timeout || subject_.name(id) != wait.process) continue;
      if (subject_.readiness(id) == Readiness::blocked && !subject_.pending(id)->idle) {
        wait = subject_.describe(id);
      }
    }
  }
}

Trace Recorder::finish() {
  Trace whole = trace_of(std::exchange(recorded_, {}));
  if (!whole.failure) return whole;
  Failure& failure = *whole.failure;
  if (failure.moment == Moment::deadlock) complete_deadlock(failure);
  if (failure.moment == Moment::step && failure.error.empty()) failure.error = error_ahead();
  return whole;
}

void label(Trace& trace, std::string scenario, const Experiment& experiment) {
  trace.scenario = std::move(scenario);
  trace.model = experiment.model->name;
  trace.revision = experiment.model->revision;
  if (experiment.platform) trace.build = experiment.platform->build;
  trace.properties = experiment.properties;
  trace.settings.clear();
  for (const auto& [name, entry] : experiment.settings.entries()) {
    trace.settings.emplace_back(name, entry.value);
  }
}

Experiment experiment_of(const Trace& trace) {
  Experiment experiment(trace.model);
  for (const auto& [name, value] : trace.settings) {
    experiment.settings.set(name, setting_text(value));
  }
  for (const std::string& name : trace.properties) {
    experiment.properties.push_back(is_sought(name) ? name : Registry<Property>::named(name).name);
  }
  return experiment;
}

Trace record_witness(Subject& subject, const Witness& witness, std::size_t detailed) {
  Recorder recorder(subject, witness.schedule.size(), detailed);
  follow_witness(subject, witness);
  conclude(subject, witness.loop_start ? Moment::loop : Moment::deadlock);
  return recorder.finish();
}

Trace record_witness(const Builder& build, const Witness& witness, std::size_t detailed) {
  Execution run(build);
  return record_witness(run, witness, detailed);
}

Schedule schedule_of(const Trace& trace) {
  std::map<std::string_view, ProcessId> ids;
  for (std::size_t i = 0; i < trace.processes.size(); ++i) {
    ids.emplace(trace.processes[i], static_cast<ProcessId>(i));
  }
  Schedule schedule;
  for (const TraceStep& step : trace.steps) {
    Move& move = schedule.emplace_back(Move{.process = ids.at(step.process)});
    for (const Choice& choice : step.choices) move.choices.push_back(choice.answer);
  }
  return schedule;
}

}  // namespace walsim::sim
