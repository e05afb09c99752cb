#include "sim/run/subject.hpp"

#include <fmt/core.h>

#include "sim/base/limits.hpp"
#include "sim/base/text.hpp"

namespace walsim::sim {
namespace {

constexpr std::uint64_t kStepsBetweenChecks = 256;

}  // namespace

Observer::Observer(Subject& subject) : subject_(subject) {
  subject.observers_.push_back(this);
  subject.is_heard_ = true;
}

Observer::~Observer() { std::erase(subject_.observers_, this); }

ProcessId Subject::add_process(std::string name) {
  const auto id = static_cast<ProcessId>(names_.size());
  names_.push_back(std::move(name));
  parked_.push_back(0);
  if (steps_ > 0) wake(id);
  return id;
}

Readiness Subject::step(ProcessId id, std::span<const std::uint32_t> choices) {
  const Readiness how = index(id) < names_.size() ? readiness(id) : Readiness::finished;
  if (how != Readiness::ready && how != Readiness::timeout) return how;
  mind_limits();
  choices_ = choices;
  begin_step(id);
  perform(id, how);
  choices_ = {};
  end_step(id);
  return how;
}

void Subject::take_turn(ProcessId id, Readiness how, Turn next) {
  for (; how != Readiness::blocked; how = next(readiness(id))) {
    step(id);
    if (violation_) return;
  }
}

void Subject::mind_limits() {
  if (steps_ < next_check_) return;
  check_limits();
  next_check_ = steps_ + kStepsBetweenChecks;
}

std::uint32_t Subject::ask(std::string_view question, std::uint32_t count) {
  std::uint32_t answer = 0;
  if (answerer) {
    answer = answerer(question, count);
  } else if (!choices_.empty()) {
    if (choices_.front() < count) answer = choices_.front();
    choices_ = choices_.subspan(1);
  }
  add_to_digest(answer);
  if (!moves_.empty()) moves_.back().choices.push_back(answer);
  for (Observer* observer : observers_) observer->answered(question, count, answer);
  return answer;
}

void Subject::park(ProcessId id) {
  parked_[index(id)] = 1;
  if (!watch(id)) polls_ = is_heard_ = true;
}

void Subject::wake(ProcessId id) {
  parked_[index(id)] = 0;
  woken_.push_back(id);
}

void Subject::notify_step_begun(ProcessId id) {
  if (keeps_moves_) moves_.push_back({id});
  for (Observer* observer : observers_) observer->before_step(id);
}

void Subject::notify_step_ended(ProcessId id) {
  for (const ProcessId other : ProcessIds{polls_ ? names_.size() : 0}) {
    if (is_parked(other) && readiness(other) == Readiness::ready) wake(other);
  }
  for (Observer* observer : observers_) observer->after_step(id);
}

bool Subject::at_rest() const {
  for (const ProcessId id : processes()) {
    if (readiness(id) == Readiness::ready) return false;
  }
  return true;
}

void Subject::convict(Breach breach, std::optional<Moment> moment) {
  if (violation_) return;
  violation_ = std::move(breach.violation);
  violator_ = breach.process;
  moment_ = moment.value_or(steps_ended_ < steps_ ? Moment::step : Moment::rest);
}

void Subject::check_deadlock() {
  if (violation_ || deadlock_property_.empty()) return;
  std::vector<std::string> waits;
  ProcessId first{};
  for (const ProcessId id : processes()) {
    if (readiness(id) != Readiness::blocked || pending(id)->idle) continue;
    const TraceStep wait = describe(id);
    if (waits.empty()) first = id;
    waits.push_back(fmt::format("{} waits for ever on {}{}", wait.process,
                                wait.target.empty() ? wait.operation : wait.target,
                                wait.stack.empty() ? "" : " in " + wait.stack.back()));
  }
  if (!waits.empty()) convict({{deadlock_property_, join(waits, "; ")}, first}, Moment::deadlock);
}

}  // namespace walsim::sim
