#include "sim/process/execution.hpp"

#include <algorithm>

#include "sim/base/limits.hpp"
#include "sim/process/judge.hpp"
#include "sim/process/narrator.hpp"
#include "sim/process/private.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kStartsBetweenChecks = 64;

std::unique_ptr<System> built_by(const Builder& build) {
  auto system = std::make_unique<System>();
  build(*system);
  return system;
}

}  // namespace

Execution::Execution(System& system) : system_(system), goal_counts_(system.goals().size()) {
  for (const ProcessId id : system.processes()) add_process(system.name(id));
}

Execution::Execution(std::unique_ptr<System> system) : Execution(*system) {
  own_system_ = std::move(system);
}

Execution::Execution(const Builder& build) : Execution(built_by(build)) {}

Execution::~Execution() = default;

void Execution::start() {
  forbid_deadlock(system_.deadlock_property());
  if (const Liveness* liveness = system_.find<Liveness>()) {
    judge_ = std::make_unique<Judge>(*this, *liveness);
  }
  for (const ProcessId id : processes()) {
    if (index(id) % kStartsBetweenChecks == 0) check_limits();
    processes_.push_back(std::make_unique<Process>(system_, id, *this));
  }
}

std::optional<Pending> Execution::pending(ProcessId id) const {
  const Step* next = process(id).next();
  if (next == nullptr) return std::nullopt;
  return Pending{next->cell != nullptr ? std::optional(next->cell->id()) : std::nullopt,
                 next->timer != nullptr ? std::optional(next->timer->duration) : std::nullopt,
                 next->idle, next->work == Work::lock};
}

std::uint64_t Execution::site(ProcessId id) const {
  const Step* next = process(id).next();
  if (next == nullptr) return 0;
  const std::uint64_t cell = next->cell != nullptr ? next->cell->id() + 1 : 0;
  const auto work = static_cast<std::uint64_t>(next->work);
  const auto order = static_cast<std::uint64_t>(next->order);
  return cell << 8U | work << 4U | order << 2U | (next->ready ? 2U : 1U);
}

TraceStep Execution::describe(ProcessId id) {
  const Step& next = *process(id).next();
  TraceStep step{.process = name(id), .operation = std::string(next.operation)};
  if (next.cell != nullptr) step.target = next.cell->name();
  if (narrates || !narrator_) {
    for (const std::string_view function : process(id).stack()) step.stack.emplace_back(function);
  }
  if (narrates) step.effects = narrator_->guard_reads(process(id));
  if (readiness(id) == Readiness::timeout) {
    step.timeout = {std::string(next.timer->name), next.timer->duration};
  }
  return step;
}

Hash Execution::shared_hash(std::optional<std::size_t> target) const {
  if (target) return system_.cells()[*target]->hash();
  Hash sum = 0;
  for (const CellBase* cell : system_.cells()) sum = mix(sum, cell->hash());
  return sum;
}

Structures Execution::structures() const {
  Structures all;
  for (const CellBase* cell : system_.cells()) {
    Structure data = cell->structure();
    if (!data.is_blank()) all.emplace_back(cell->name(), std::move(data));
  }
  return all;
}

Values Execution::values(std::optional<ProcessId> owner) const {
  Values all;
  if (!owner) {
    for (const CellBase* cell : system_.cells()) all.emplace_back(cell->name(), cell->text());
    return all;
  }
  for (const PrivateBase* each = process(*owner).privates(); each != nullptr;
       each = each->older()) {
    all.emplace_back(each->name(), each->text());
  }
  return all;
}

void Execution::prepare(ProcessId id) {
  if (narrator_) {
    if (narrates) std::ranges::fill(entries_, 0);
    narrator_->begin_step(id, process(id), narrates);
  }
  if (judge_) judge_->before_step(id);
}

void Execution::settle(ProcessId id) {
  for (const ProcessId victim : restarts_) {
    processes_[index(victim)].reset();
    processes_[index(victim)] = std::make_unique<Process>(system_, victim, *this);
    wake(victim);
  }
  restarts_.clear();
  if (judge_) blame(judge_->after_step(id));
  if (narrator_) narrator_->end_step();
}

void Execution::perform(ProcessId id, Readiness how) {
  prepare(id);
  process(id).advance(how);
  settle(id);
}

// Asks `next` on the process's own stack, which saves two switches a step.
[[gnu::flatten]] void Execution::take_turn(ProcessId id, Readiness how, Turn next) {
  bool is_over = false;
  const bool is_plain = !narrator_ && !judge_;
  const auto go_on = [this, id, next, is_plain, &is_over] {
    if (!restarts_.empty()) return Readiness::blocked;  // which may free this very stack
    if (!is_plain) settle(id);
    end_step(id);
    const Readiness again = violation() ? Readiness::blocked : next(readiness(id));
    is_over = again == Readiness::blocked;
    if (is_over) return again;
    begin_step(id);
    if (!is_plain) prepare(id);
    return again;
  };
  for (; how != Readiness::blocked; how = next(readiness(id))) {
    mind_limits();  // not on that stack, where model code could catch what it throws
    begin_step(id);
    prepare(id);
    process(id).advance(how, go_on);
    if (is_over) return;
    settle(id);
    end_step(id);
    if (violation()) return;
  }
}

// Evaluates the guard once more, to learn which cells it reads.
bool Execution::watch(ProcessId id) {
  parking_ = id;
  const bool observed = std::exchange(observes_cells, true);
  process(id).readiness();
  observes_cells = observed;
  parking_.reset();
  return true;
}

void Execution::will_read(CellBase& cell) {
  if (narrates) narrator_->will_read(cell);
  if (!parking_) return;
  if (cell.id() >= waiters_.size()) waiters_.resize(system_.cells().size());
  std::vector<ProcessId>& waiters = waiters_[cell.id()];
  // A process that keeps timing out would otherwise be listed once for each wait.
  if (waiters.empty() || waiters.back() != *parking_) waiters.push_back(*parking_);
  // So would those who take turns to wait on a cell that is never written.
  if (waiters.size() > 2 * processes_.size()) {
    std::vector<bool> listed(processes_.size());
    std::erase_if(waiters, [&](ProcessId id) {
      const bool is_repeat = listed[index(id)];
      listed[index(id)] = true;
      return is_repeat;
    });
  }
  cell.watched = true;
}

void Execution::will_write(CellBase& cell) {
  if (narrates) narrator_->will_write(cell);
  if (before_write) before_write(cell);
  if (!std::exchange(cell.watched, false)) return;
  for (const ProcessId id : waiters_[cell.id()]) {
    if (is_parked(id)) wake(id);
  }
  waiters_[cell.id()].clear();
}

void Execution::private_read(const PrivateBase& variable) { narrator_->private_read(variable); }

void Execution::private_written(const PrivateBase& variable) {
  narrator_->private_written(variable);
}

void Execution::narrate(std::string_view kind, const std::string& text) {
  narrator_->add_in_function({Effect::Kind::note, std::string(kind), text});
}

void Execution::restart(ProcessId id) {
  restarts_.push_back(id);
  if (narrator_) narrator_->step.push_back({Effect::Kind::restart, name(id)});
}

void Execution::fail(Violation violation) {
  if (this->violation()) return;
  if (narrator_) narrator_->add_in_function({Effect::Kind::fail, violation.property});
  convict({std::move(violation), self()});
}

// Fails as a monitor of that process would, so that a trace shows no difference.
void Execution::blame(const std::optional<Breach>& breach) {
  if (!breach) return;
  Context culprit;
  culprit.id = breach->process;
  culprit.access = Access::monitor;
  const CurrentScope as_culprit(&culprit);
  fail(breach->violation);
}

void Execution::check_at_rest() {
  for (const auto& each : processes_) each->check_at_rest();
  if (judge_) blame(judge_->at_rest());
}

void Execution::begin_loop() {
  Subject::begin_loop();
  loop_ = std::make_unique<LoopWatch>(*this);
}

bool Execution::close_loop() {
  const std::unique_ptr<LoopWatch> loop = std::move(loop_);
  if (!loop || !loop->is_closed()) return false;
  if (const std::optional<Breach> breach = loop->breach()) convict(*breach, Moment::loop);
  return true;
}

void Execution::keep_effects(bool in_detail) {
  if (!narrator_) narrator_ = std::make_unique<Narrator>();
  observes_cells = narrates = in_detail;
  entries_.resize(FunctionBase::all().size());
  call_counts = entries_.data();
}

std::vector<Effect> Execution::effects() const {
  return violation() && moment() == Moment::rest ? narrator_->checks[violator()] : narrator_->step;
}

bool Execution::has_entered(std::string_view function) const {
  return std::ranges::any_of(FunctionBase::all(), [&](const FunctionBase* each) {
    return entries_[each->id()] > 0 && each->name() == function;
  });
}

SubjectMaker executions_of(Builder build) {
  return [build = std::move(build)] { return std::make_unique<Execution>(build); };
}

}  // namespace walsim::sim
