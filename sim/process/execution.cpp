#include "sim/process/execution.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/limits.hpp"
#include "sim/base/text.hpp"
#include "sim/process/cell.hpp"
#include "sim/run/judge.hpp"

namespace walsim::sim {
namespace {

constexpr std::uint64_t kStepsBetweenChecks = 256;
constexpr std::size_t kStartsBetweenChecks = 64;

}  // namespace

Execution::Execution(System& system)
    : system_(system), parked_(system.processes().size()), goal_counts_(system.goals().size()) {}

Execution::~Execution() = default;

void Execution::start() {
  if (const Liveness* liveness = system_.find<Liveness>()) {
    judge_ = std::make_unique<Judge>(*this, *liveness);
  }
  for (const ProcessId id : system_.processes()) {
    if (index(id) % kStartsBetweenChecks == 0) check_limits();
    processes_.push_back(std::make_unique<Process>(system_, id, *this));
  }
}

void Execution::check_limits_now() {
  check_limits();
  next_check_ = steps_ + kStepsBetweenChecks;
}

void Execution::judge_before(ProcessId id) { judge_->before_step(id); }

void Execution::judge_after(ProcessId id) { convict(judge_->after_step(id)); }

void Execution::restart_victims() {
  for (const ProcessId victim : restarts_) {
    processes_[index(victim)].reset();
    processes_[index(victim)] = std::make_unique<Process>(system_, victim, *this);
    wake(victim);
  }
  restarts_.clear();
}

void Execution::park(ProcessId id) {
  parked_[index(id)] = true;
  parking_ = id;
  const bool observed = std::exchange(observes_cells, true);
  process(id).readiness();
  observes_cells = observed;
  parking_.reset();
}

void Execution::wake(ProcessId id) {
  parked_[index(id)] = false;
  woken_.push_back(id);
}

void Execution::will_read(CellBase& cell) {
  if (!parking_) return;
  if (cell.id() >= waiters_.size()) waiters_.resize(system_.cells().size());
  std::vector<ProcessId>& waiters = waiters_[cell.id()];
  // A process that keeps timing out would otherwise be listed once for each wait.
  if (waiters.empty() || waiters.back() != *parking_) waiters.push_back(*parking_);
  // So would those who take turns to wait on a cell that is never written.
  if (waiters.size() > 2 * parked_.size()) {
    std::vector<bool> listed(parked_.size());
    std::erase_if(waiters, [&](ProcessId id) {
      const bool is_repeat = listed[index(id)];
      listed[index(id)] = true;
      return is_repeat;
    });
  }
  cell.watched = true;
}

void Execution::will_write(CellBase& cell) {
  if (!std::exchange(cell.watched, false)) return;
  for (const ProcessId id : waiters_[cell.id()]) {
    if (parked_[index(id)]) wake(id);
  }
  waiters_[cell.id()].clear();
}

std::uint32_t Execution::choose(std::string_view /*question*/, std::uint32_t count) {
  if (choices_.empty()) return 0;
  const std::uint32_t choice = choices_.front();
  choices_ = choices_.subspan(1);
  return choice < count ? choice : 0;
}

void Execution::fail(Violation violation) {
  if (violation_) return;
  violation_ = std::move(violation);
  violator_ = self();
}

bool Execution::at_rest() const {
  return std::none_of(processes_.begin(), processes_.end(),
                      [](const auto& each) { return each->readiness() == Readiness::ready; });
}

void Execution::check_at_rest() {
  for (const auto& each : processes_) each->check_at_rest();
  if (judge_) convict(judge_->at_rest());
}

// Fails as a monitor of that process would, so that a subclass sees no difference.
void Execution::convict(const std::optional<Breach>& breach) {
  if (!breach) return;
  Context culprit;
  culprit.id = breach->process;
  culprit.access = Access::monitor;
  Context* const outer = std::exchange(current, &culprit);
  fail(breach->violation);
  current = outer;
}

void Execution::check_deadlock() {
  if (violation_ || system_.deadlock_property().empty()) return;
  std::vector<std::string> waits;
  for (const ProcessId id : system_.processes()) {
    if (readiness(id) != Readiness::blocked || process(id).next()->idle) continue;
    const Step& wait = *process(id).next();
    const auto stack = process(id).stack();
    if (waits.empty()) violator_ = id;
    waits.push_back(fmt::format("{} waits for ever on {}{}", system_.name(id),
                                wait.cell != nullptr ? wait.cell->name() : wait.operation,
                                stack.empty() ? "" : fmt::format(" in {}", stack.back())));
  }
  if (!waits.empty()) violation_ = {system_.deadlock_property(), join(waits, "; ")};
}

}  // namespace walsim::sim
