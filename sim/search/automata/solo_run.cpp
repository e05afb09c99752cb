#include "sim/search/automata/solo_run.hpp"

#include <algorithm>

#include "sim/base/errors.hpp"
#include "sim/base/hooks.hpp"

namespace walsim::sim {
namespace {

// The lists are no part of the process, though they grow while it runs.
template <class T>
void add_to(std::vector<T>& list, T value) {
  if (list.size() == list.capacity()) {
    const HookScope none(nullptr);
    list.reserve(2 * list.size() + 4);
  }
  list.push_back(value);
}

}  // namespace

SoloRun::SoloRun(System& system) : system_(system), touches_(system.cells().size()) {
  observes_cells = true;
  keeps_keys = true;
}

SoloRun::SoloRun(System& system, ProcessId id) : SoloRun(system) {
  start(id);
  if (!seen_.restarts.empty()) {
    throw ModelError(process_->name() + " calls sim::restart() before its first step");
  }
  describe_next();
}

void SoloRun::start(ProcessId id) {
  process_ = std::make_unique<Process>(system_, id, static_cast<Host&>(*this));
}

void SoloRun::abandon() {
  process_->abandon();
  process_.reset();
}

SoloRun::~SoloRun() {
  observes_cells = false;
  process_.reset();
}

const Behaviour& SoloRun::answer(Question question, CellValues values,
                                 std::span<const Code> choices) {
  values_ = values;
  choices_ = choices;
  script_ = {};
  run(question);
  collect_writes();
  if (!seen_.moves()) refuse_effects(question);
  describe_next();
  return seen_;
}

// A search takes only steps, and would lose what else there is.
void SoloRun::refuse_effects(Question question) const {
  const bool is_check = question == Question::check_at_rest;
  std::string deed;
  if (seen_.violation && !is_check) deed = "fails " + seen_.violation->property;
  if (!seen_.restarts.empty()) deed = "restarts a process";
  if (!seen_.writes.empty()) deed = "writes " + system_.cells()[seen_.writes[0].cell]->name();
  if (deed.empty()) return;
  throw ModelError(is_check ? "a check at rest " + deed + "; such checks may only read"
                            : process_->name() + " " + deed + " in the condition of a wait, at " +
                                  describe_step(*process_) + "; a condition may only read");
}

bool SoloRun::retraces(const Edge& edge) {
  values_ = {};
  choices_ = {};
  script_ = edge.inputs;
  run(edge.question);
  return seen_.how == edge.how && seen_.inputs == edge.inputs;
}

bool SoloRun::repeats(const Edge& edge) {
  retraces(edge);
  collect_writes();
  describe_next();
  return seen_ == edge;
}

bool SoloRun::matches_but_for_key(const Edge& edge) {
  collect_writes();
  const Step* next = process_->next();
  if ((next == nullptr) != (edge.next_key == 0)) return false;
  seen_.next_key = edge.next_key;
  seen_.next_is_idle = next == nullptr || next->idle;
  seen_.next_has_check = process_->has_check_at_rest();
  return seen_ == edge;
}

bool SoloRun::is_blocked_by(Input input) {
  const auto value_of = [&](std::uint32_t cell) { return cell == input.cell ? input.value : 0; };
  values_ = value_of;
  clear_latest();
  seen_.how = process_->readiness();
  describe_next();
  forget_touches();
  values_ = {};
  return seen_.how == Readiness::blocked && seen_.inputs == std::vector{input};
}

void SoloRun::forget_touches() { std::ranges::fill(touches_, Touch::none); }

void SoloRun::clear_latest() {
  seen_.inputs.clear();
  seen_.writes.clear();
  seen_.restarts.clear();
  seen_.goals.clear();
  seen_.violation.reset();
}

void SoloRun::run(Question question) {
  clear_latest();
  if (question == Question::check_at_rest) {
    seen_.how = Readiness::blocked;
    process_->check_at_rest();
  } else {
    seen_.how = process_->readiness();
    if (seen_.moves()) process_->advance(seen_.how);
  }
  for (const Write& write : seen_.writes) touches_[write.cell] = Touch::none;
  for (const Input& input : seen_.inputs) {
    if (!input.is_choice()) touches_[input.cell] = Touch::none;
  }
}

// Putting back the value that was read is no write.
void SoloRun::collect_writes() {
  for (Write& write : seen_.writes) write.value = system_.cells()[write.cell]->encode();
  std::erase_if(seen_.writes, [&](const Write& write) {
    const Input same{write.cell, write.value};
    return std::find(seen_.inputs.begin(), seen_.inputs.end(), same) != seen_.inputs.end();
  });
}

void SoloRun::describe_next() {
  seen_.next_key = process_->key();
  seen_.next_is_idle = process_->next() == nullptr || process_->next()->idle;
  seen_.next_has_check = process_->has_check_at_rest();
}

// A cell gets its value only when the step first looks at it.
void SoloRun::will_read(CellBase& cell) {
  if (touches_[cell.id()] != Touch::none) return;
  touches_[cell.id()] = Touch::read;
  Input input{static_cast<std::uint32_t>(cell.id())};
  const std::size_t position = seen_.inputs.size();
  if (values_) {
    input.value = values_(input.cell);
  } else if (position < script_.size() && script_[position].cell == input.cell) {
    input.value = script_[position].value;
  }
  supply(cell, input.value);
  add_to(seen_.inputs, input);
}

void SoloRun::supply(CellBase& cell, std::optional<Code> value) {
  if (value) cell.decode(*value);
}

void SoloRun::will_write(CellBase& cell) {
  if (std::exchange(touches_[cell.id()], Touch::written) == Touch::written) return;
  supply(cell, std::nullopt);
  add_to(seen_.writes, {static_cast<std::uint32_t>(cell.id())});
}

std::uint32_t SoloRun::choose(std::string_view /*question*/, std::uint32_t count) {
  Input input{.alternatives = count};
  const std::size_t position = seen_.inputs.size();
  if (!choices_.empty()) {
    input.value = choices_.front();
    choices_ = choices_.subspan(1);
  } else if (position < script_.size() && script_[position].is_choice()) {
    input.value = script_[position].value;
  }
  if (input.value >= count) input.value = 0;
  add_to(seen_.inputs, input);
  return input.value;
}

void SoloRun::fail(Violation violation) {
  if (!seen_.violation) seen_.violation = std::move(violation);
}

void SoloRun::reach(GoalId goal) { add_to(seen_.goals, goal); }

void SoloRun::restart(ProcessId process) {
  std::vector<ProcessId>& victims = seen_.restarts;
  if (std::count(victims.begin(), victims.end(), process) == 0) add_to(victims, process);
}

}  // namespace walsim::sim
