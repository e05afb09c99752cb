#include "sim/process/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.hpp"

namespace walsim::sim {
namespace {

Breach unmet(const Execution& run, const Debt& debt, const std::string& circumstance) {
  const Obligation& obligation = *debt.obligation;
  return {{obligation.property, fmt::format("{} has yet to {}, {}", run.name(obligation.debtor),
                                            obligation.deed(debt.ticket), circumstance)},
          obligation.debtor};
}

// The debtor's own, if it has one.
const Timer* running_timer(const Execution& run, ProcessId debtor) {
  const Timer* timer = nullptr;
  for (const ProcessId id : run.processes()) {
    if (run.readiness(id) == Readiness::timeout && (timer == nullptr || id == debtor)) {
      timer = run.process(id).next()->timer;
    }
  }
  return timer;
}

}  // namespace

void Judge::before_step(ProcessId id) {
  for (Debt& debt : debts_) {
    if (debt.counts(id)) ++debt.steps;
  }
}

std::optional<Breach> Judge::after_step(ProcessId id) {
  for (const Debt& debt : debts_) {
    const std::uint64_t limit = debt.obligation->limit;
    if (limit == 0 || debt.steps <= limit) continue;
    const std::string circumstance = fmt::format("and the limit of {} steps is used up", limit);
    return Breach{unmet(run_, debt, circumstance).violation, id};
  }
  std::erase_if(
      debts_, [](const Debt& debt) { return !debt.obligation->open->get().contains(debt.ticket); });
  for (const Obligation& obligation : liveness_.obligations) {
    const Tickets open = obligation.open->get();
    const auto is_newest = [&](const Debt& debt) {
      return debt.obligation == &obligation && debt.ticket == open.upto;
    };
    if (!open.empty() && std::ranges::none_of(debts_, is_newest)) {
      debts_.push_back({&obligation, open.upto, run_.steps()});
    }
  }
  return std::nullopt;
}

std::optional<Breach> Judge::at_rest() const {
  for (const Debt& debt : debts_) {
    const Timer* timer = running_timer(run_, debt.obligation->debtor);
    if (timer == nullptr) return unmet(run_, debt, "and no process will ever run again");
    if (debt.obligation->deadline != Deadline::bounded) continue;
    return unmet(run_, debt,
                 fmt::format("and nothing happens before a timeout ({}, {:g} s)", timer->name,
                             std::chrono::duration<double>(timer->duration).count()));
  }
  return std::nullopt;
}

Hash state_hash(const Execution& run) {
  Hash digest = run.shared_hash({});
  for (const ProcessId id : run.processes()) digest = mix(digest, run.process(id).key());
  return digest;
}

LoopWatch::LoopWatch(Execution& run)
    : Observer(run), run_(run), first_state_(state_hash(run)), conduct_(run.processes().size()) {
  if (run.judge() != nullptr) first_debts_ = run.judge()->debts();
}

void LoopWatch::before_step(ProcessId id) {
  for (const ProcessId each : run_.processes()) {
    const Readiness readiness = run_.readiness(each);
    Conduct& conduct = conduct_[index(each)];
    conduct.waited |= readiness != Readiness::ready;
    conduct.blocked |= readiness != Readiness::ready && readiness != Readiness::timeout;
  }
  conduct_[index(id)].moved = true;
  timed_out_ |= run_.readiness(id) == Readiness::timeout;
  if (!first_mover_) first_mover_ = id;
}

bool LoopWatch::is_closed() const { return first_mover_ && state_hash(run_) == first_state_; }

bool LoopWatch::is_fair(bool with_timers) const {
  if (timed_out_ && !with_timers) return false;
  return std::ranges::all_of(conduct_, [&](const Conduct& conduct) {
    return conduct.moved || (with_timers ? conduct.blocked : conduct.waited);
  });
}

std::string LoopWatch::repetition() const {
  std::vector<std::string> movers;
  for (const ProcessId id : run_.processes()) {
    if (conduct_[index(id)].moved) movers.push_back(run_.name(id));
  }
  std::string subject = movers.back();
  movers.pop_back();
  if (!movers.empty()) subject = join(movers, ", ") + " and " + subject;
  const std::uint64_t length = run_.steps() - run_.loop_start();
  return fmt::format("{} can repeat the same {} for ever", subject,
                     length == 1 ? "step" : fmt::format("{} steps", length));
}

std::optional<Breach> LoopWatch::breach_of(const Debt& debt, std::uint64_t steps_before) const {
  const bool bounded = debt.obligation->deadline == Deadline::bounded;
  if (is_fair(!bounded)) return unmet(run_, debt, "and may never do so: " + repetition());
  if (!bounded || debt.steps == steps_before) return std::nullopt;
  return unmet(run_, debt, "and there is no bound on how long that takes: " + repetition());
}

std::optional<Breach> LoopWatch::breach() const {
  const Judge* judge = run_.judge();
  if (judge == nullptr) return std::nullopt;
  for (const Debt& first : first_debts_) {
    for (const Debt& debt : judge->debts()) {
      if (debt.obligation != first.obligation || debt.since != first.since) continue;
      if (auto found = breach_of(debt, first.steps)) return found;
    }
  }
  const std::string& property = judge->liveness().rest_property;
  if (property.empty() || !is_fair(false)) return std::nullopt;
  return Breach{{property, "the system does not come to rest: with no timeout, " + repetition()},
                *first_mover_};
}

}  // namespace walsim::sim
