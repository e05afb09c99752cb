#include "sim/process/narrator.hpp"

#include <algorithm>

#include "sim/process/private.hpp"

namespace walsim::sim {
namespace {

std::string innermost_function() {
  const Frame* call = named_call(current->frame);
  return call == nullptr ? "" : std::string(call->function->name());
}

bool in_monitor() { return current->access == Access::monitor; }

}  // namespace

std::vector<Effect> Narrator::guard_reads(Process& process) {
  std::vector<Effect> reads;
  guard_reads_ = &reads;
  process.readiness();
  guard_reads_ = nullptr;
  return reads;
}

void Narrator::begin_step(ProcessId id, Process& process, bool in_detail) {
  step.clear();
  stepping_ = id;
  if (!in_detail) return;
  step = guard_reads(process);
  if (const auto prelude = preludes_.extract(id)) {
    step.insert(step.begin(), prelude.mapped().begin(), prelude.mapped().end());
  }
  private_values_.clear();
  for (const PrivateBase* each = process.privates(); each != nullptr; each = each->older()) {
    private_values_[each] = {each->text(), each->hash()};
  }
  checks.clear();
}

void Narrator::end_step() {
  for (const PendingWrite& write : writes_) {
    Effect& effect = step[write.effect];
    effect.value = write.cell->text();
    if (effect.value == effect.was && write.cell->hash() != write.before) effect.was.clear();
    if (effect.value != effect.was) effect.data = write.cell->structure();
  }
  writes_.clear();
  stepping_.reset();
}

// Null while a scheduler merely asks who is ready.
std::vector<Effect>* Narrator::effects_in_progress() {
  if (guard_reads_ != nullptr) return guard_reads_;
  if (stepping_ == self()) return &step;
  if (current->access == Access::step) return nullptr;
  return in_monitor() && !stepping_ ? &checks[self()] : &preludes_[self()];
}

// A read is left out if nothing was noted since the step last touched the same thing.
void Narrator::add_read(Effect::Kind kind, std::string name, std::string value, Structure data) {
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
                      .by_monitor = in_monitor(),
                      .data = std::move(data)});
}

void Narrator::will_read(const CellBase& cell) {
  if (effects_in_progress() != nullptr) add_read(Effect::Kind::read, cell.name(), cell.text());
}

void Narrator::will_write(const CellBase& cell) {
  const auto is_same = [&](const PendingWrite& write) { return write.cell == &cell; };
  if (!stepping_ || std::any_of(writes_.begin(), writes_.end(), is_same)) return;
  writes_.push_back({&cell, step.size(), cell.hash()});
  step.push_back({.kind = Effect::Kind::write,
                  .name = cell.name(),
                  .was = cell.text(),
                  .by_monitor = in_monitor()});
}

void Narrator::private_read(const PrivateBase& variable) {
  std::string value = variable.text();
  private_values_[&variable] = {value, variable.hash()};
  add_read(Effect::Kind::private_read, std::string(variable.name()), std::move(value),
           variable.structure());
}

void Narrator::private_written(const PrivateBase& variable) {
  std::vector<Effect>* effects = effects_in_progress();
  if (effects == nullptr) return;
  const Value now{variable.text(), variable.hash()};
  Value before = std::exchange(private_values_[&variable], now);
  if (before.text == now.text && before.hash != now.hash) before.text.clear();
  effects->push_back({.kind = Effect::Kind::private_write,
                      .name = std::string(variable.name()),
                      .value = now.text,
                      .was = before.text,
                      .function = innermost_function(),
                      .data = variable.structure()});
}

void Narrator::add_in_function(Effect effect) {
  effect.function = innermost_function();
  if (std::vector<Effect>* effects = effects_in_progress()) effects->push_back(std::move(effect));
}

}  // namespace walsim::sim
