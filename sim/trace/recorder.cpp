#include "sim/trace/recorder.hpp"

#include <algorithm>

#include "sim/process/cell.hpp"
#include "sim/process/private.hpp"

namespace walsim::sim {
namespace {

// Far enough to check what was just read, and too near for an error with another cause.
constexpr int kStepsAhead = 40;

std::string innermost_function() {
  for (const Frame* call = current->frame; call != nullptr; call = call->caller) {
    if (call->function != nullptr) return std::string(call->function->name());
  }
  return {};
}

bool in_monitor() { return current->access == Access::monitor; }

std::string error_among(const std::vector<Effect>& effects) {
  for (const Effect& effect : effects) {
    if (effect.kind == Effect::Kind::note && effect.name == kErrorNote) return effect.value;
  }
  return {};
}

}  // namespace

Recorder::Recorder(System& system) : Execution(system) {
  observes_cells = true;
  narrates = true;
  for (const CellBase* cell : system.cells())
    first_values_.emplace_back(cell->name(), cell->text());
  std::sort(first_values_.begin(), first_values_.end());
}

void Recorder::expect_steps(std::size_t count, std::size_t detailed) {
  recorded_.reserve(count);
  bare_steps_ = count - std::min(count, detailed);
  observes_cells = narrates = bare_steps_ == 0;
}

TraceStep Recorder::upcoming(ProcessId id) {
  const Step& next = *process(id).next();
  TraceStep step{.process = system().name(id), .operation = std::string(next.operation)};
  if (next.cell != nullptr) step.target = next.cell->name();
  if (narrates) {
    for (const std::string_view function : process(id).stack()) step.stack.emplace_back(function);
  }
  guard_reads_ = &step.effects;
  if (readiness(id) == Readiness::timeout) {
    step.timeout = {std::string(next.timer->name), next.timer->duration};
  }
  guard_reads_ = nullptr;
  return step;
}

void Recorder::before_step(ProcessId id, Readiness /*how*/) {
  if (steps() > bare_steps_) observes_cells = narrates = true;
  TraceStep& step = recorded_.emplace_back(upcoming(id));
  stepping_ = id;
  if (!narrates) return;
  if (const auto prelude = preludes_.extract(id)) {
    step.effects.insert(step.effects.begin(), prelude.mapped().begin(), prelude.mapped().end());
  }
  private_values_.clear();
  for (const PrivateBase* each = process(id).privates(); each != nullptr; each = each->older()) {
    private_values_[each] = {each->text(), each->hash()};
  }
  checks_.clear();
}

void Recorder::after_step(ProcessId /*id*/) {
  for (const PendingWrite& write : writes_) {
    Effect& effect = recorded_.back().effects[write.effect];
    effect.value = write.cell->text();
    if (effect.value == effect.was && write.cell->hash() != write.before) effect.was.clear();
  }
  writes_.clear();
  stepping_.reset();
}

// Null while a scheduler merely asks who is ready.
std::vector<Effect>* Recorder::effects_in_progress() {
  if (guard_reads_ != nullptr) return guard_reads_;
  if (stepping_ == self()) return &recorded_.back().effects;
  if (current->access == Access::step) return nullptr;
  return in_monitor() && !stepping_ ? &checks_[self()] : &preludes_[self()];
}

// A read is left out if nothing was noted since the step last touched the same thing.
void Recorder::add_read(Effect::Kind kind, std::string name, std::string value) {
  std::vector<Effect>* effects = effects_in_progress();
  if (effects == nullptr) return;
  for (auto earlier = effects->rbegin(); earlier != effects->rend(); ++earlier) {
    if (earlier->kind == Effect::Kind::note) break;
    if (earlier->name != name || earlier->by_monitor != in_monitor()) continue;
    if (earlier->kind == kind || earlier->kind == Effect::Kind::write) return;
    break;
  }
  effects->push_back({.kind = kind,
                      .name = std::move(name),
                      .value = std::move(value),
                      .by_monitor = in_monitor()});
}

void Recorder::will_read(CellBase& cell) {
  Execution::will_read(cell);
  if (effects_in_progress() != nullptr) add_read(Effect::Kind::read, cell.name(), cell.text());
}

void Recorder::will_write(CellBase& cell) {
  Execution::will_write(cell);
  const auto is_same = [&](const PendingWrite& write) { return write.cell == &cell; };
  if (!stepping_ || !narrates || std::any_of(writes_.begin(), writes_.end(), is_same)) return;
  std::vector<Effect>& effects = recorded_.back().effects;
  writes_.push_back({&cell, effects.size(), cell.hash()});
  effects.push_back({.kind = Effect::Kind::write,
                     .name = cell.name(),
                     .was = cell.text(),
                     .by_monitor = in_monitor()});
}

void Recorder::private_read(const PrivateBase& variable) {
  std::string value = variable.text();
  private_values_[&variable] = {value, variable.hash()};
  add_read(Effect::Kind::private_read, std::string(variable.name()), std::move(value));
}

void Recorder::private_written(const PrivateBase& variable) {
  std::vector<Effect>* effects = effects_in_progress();
  if (effects == nullptr) return;
  const Value now{variable.text(), variable.hash()};
  Value before = std::exchange(private_values_[&variable], now);
  if (before.text == now.text && before.hash != now.hash) before.text.clear();
  effects->push_back({.kind = Effect::Kind::private_write,
                      .name = std::string(variable.name()),
                      .value = now.text,
                      .was = before.text,
                      .function = innermost_function()});
}

void Recorder::narrate(std::string_view kind, const std::string& text) {
  std::vector<Effect>* effects = effects_in_progress();
  if (effects == nullptr) return;
  effects->push_back({.kind = Effect::Kind::note,
                      .name = std::string(kind),
                      .value = text,
                      .function = innermost_function()});
}

std::uint32_t Recorder::choose(std::string_view question, std::uint32_t count) {
  const std::uint32_t answer = Execution::choose(question, count);
  if (stepping_) recorded_.back().choices.push_back({std::string(question), answer});
  return answer;
}

void Recorder::fail(Violation violation) {
  if (this->violation()) return;
  moment_ = stepping_ ? Failure::Moment::step : Failure::Moment::rest;
  if (std::vector<Effect>* effects = effects_in_progress()) {
    effects->push_back(
        {.kind = Effect::Kind::fail, .name = violation.property, .function = innermost_function()});
  }
  Execution::fail(std::move(violation));
}

void Recorder::restart(ProcessId id) {
  Execution::restart(id);
  recorded_.back().effects.push_back({.kind = Effect::Kind::restart, .name = system().name(id)});
}

Failure Recorder::failure() {
  Failure failure{
      .violation = *violation(), .process = system().name(violator()), .moment = moment_};
  if (moment_ == Failure::Moment::step) {
    failure.error = error_among(recorded_.back().effects);
    return failure;
  }
  if (moment_ == Failure::Moment::rest) failure.effects = checks_[violator()];
  for (const ProcessId id : system().processes()) {
    const Step* next = process(id).next();
    if (next != nullptr && (!next->idle || id == violator())) {
      failure.waiting.push_back(upcoming(id));
    }
  }
  return failure;
}

Trace Recorder::trace() {
  Trace whole = without_steps();
  whole.steps = recorded_;
  return whole;
}

Trace Recorder::without_steps() {
  Trace trace;
  for (const ProcessId id : system().processes()) trace.processes.push_back(system().name(id));
  trace.cells = first_values_;
  if (violation()) trace.failure = failure();
  return trace;
}

std::string Recorder::error_ahead() {
  for (int taken = 0; taken < kStepsAhead && readiness(violator()) == Readiness::ready; ++taken) {
    step(violator());
    std::string error = error_among(recorded_.back().effects);
    if (!error.empty()) return error;
  }
  return {};
}

// A deadlock is certain as soon as only timers are left, but the other half of its cycle may still
// be asleep then.
void Recorder::complete_deadlock(Failure& failure) {
  for (int round = 0; round < kStepsAhead; ++round) {
    for (const ProcessId id : system().processes()) step(id);
  }
  for (TraceStep& wait : failure.waiting) {
    for (const ProcessId id : system().processes()) {
      if (!wait.timeout || system().name(id) != wait.process) continue;
      if (readiness(id) == Readiness::blocked && !process(id).next()->idle) wait = upcoming(id);
    }
  }
}

Trace Recorder::finish() {
  Trace whole = without_steps();
  whole.steps = std::exchange(recorded_, {});
  if (whole.failure && moment_ == Failure::Moment::deadlock) complete_deadlock(*whole.failure);
  if (whole.failure && moment_ == Failure::Moment::step && whole.failure->error.empty()) {
    whole.failure->error = error_ahead();
  }
  return whole;
}

void label(Trace& trace, std::string scenario, const Experiment& experiment) {
  trace.scenario = std::move(scenario);
  trace.model = experiment.model->name;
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
    experiment.properties.push_back(Registry<Property>::named(name).name);
  }
  return experiment;
}

Trace record(const Builder& build, const Schedule& schedule, std::size_t detailed) {
  System system;
  build(system);
  Recorder recorder(system);
  recorder.expect_steps(schedule.size(), detailed);
  recorder.start();
  for (const Move& move : schedule) {
    if (!recorder.violation()) recorder.step(move);
  }
  if (!recorder.violation() && recorder.at_rest()) {
    recorder.check_at_rest();
    recorder.check_deadlock();
  }
  return recorder.finish();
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
