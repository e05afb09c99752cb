#include "sim/schedule/clock/clock.hpp"

#include <algorithm>

namespace walsim::sim {
namespace {

// A process that has the machine to itself must not keep run() from asking whether to stop.
constexpr int kMostStepsInTurn = 4096;

}  // namespace

Clock::Clock(Subject& subject, const SchedulerCosts& costs, Jitter jitter)
    : subject_(subject), costs_(costs), jitter_(jitter) {
  subject.clock = &now_;
}

bool Clock::run(FunctionRef<bool()> stop) {
  if (turns_made_ == 0) {
    subject_.start();
    tasks_.resize(subject_.processes().size());
    for (const ProcessId id : subject_.processes()) schedule(id, now_);
  }
  while (!stop()) {
    if (turns_.empty() && deadlines_.empty()) return false;
    now_ = next_event();
    if (turns_.empty() || turns_.top().time > now_) {
      time_out();
      continue;
    }
    const ProcessId id = turns_.top().process;
    turns_.pop();
    if (tasks_[index(id)].on_core) {
      run_on_core(id);
    } else {
      ask_for_core(id);
    }
  }
  return true;
}

Duration Clock::next_event() const {
  const Duration turn = turns_.empty() ? Duration::max() : turns_.top().time;
  return deadlines_.empty() ? turn : std::min(turn, deadlines_.begin()->first);
}

void Clock::time_out() {
  const ProcessId id = deadlines_.begin()->second;
  take_step(id);
  wake_at(id, now_);
  wake_sleepers(tasks_[index(id)]);
}

void Clock::ask_for_core(ProcessId id) {
  Cores* cores = tasks_[index(id)].cores;
  if (cores != nullptr && cores->idle == 0) return cores->queue.push_back(id);
  if (cores != nullptr) --cores->idle;
  give_core(id);
}

void Clock::give_core(ProcessId id) {
  Task& task = tasks_[index(id)];
  task.on_core = true;
  task.on_core_since = now_;
  const Duration owed = std::exchange(task.owed, {});
  if (task.cores == nullptr) return schedule(id, now_);
  ++context_switches_;
  schedule(id, now_ + costs_.context_switch + owed);
}

void Clock::leave_core(ProcessId id) {
  Task& task = tasks_[index(id)];
  task.on_core = false;
  if (task.cores == nullptr) return;
  if (task.cores->queue.empty()) {
    ++task.cores->idle;
    return;
  }
  give_core(task.cores->queue.front());
  task.cores->queue.pop_front();
}

// Goes on for as long as nothing else is due.
void Clock::run_on_core(ProcessId id) {
  Task& task = tasks_[index(id)];
  for (int taken = 0;; ++taken) {
    if (const std::optional<Duration> until = std::exchange(task.stalled_until, {})) {
      leave_core(id);
      return wake_at(id, std::max(now_, *until));
    }
    if (subject_.readiness(id) != Readiness::ready) return fall_asleep(id);
    const bool others_wait = task.cores != nullptr && !task.cores->queue.empty();
    if (others_wait && now_ - task.on_core_since >= costs_.time_slice) {
      leave_core(id);
      return ask_for_core(id);
    }

    take_step(id);
    wake_sleepers(task);
    const Duration owed = std::exchange(task.owed, {});
    const Duration done = task.cores == nullptr ? now_ : now_ + owed;
    if (done >= next_event() || taken == kMostStepsInTurn) return schedule(id, done);
    now_ = done;
  }
}

void Clock::take_step(ProcessId id) {
  Task& task = tasks_[index(id)];
  if (task.deadline) deadlines_.erase({*std::exchange(task.deadline, {}), id});
  stepping_ = &task;
  subject_.step(id);
  if (subject_.processes().size() > tasks_.size()) tasks_.resize(subject_.processes().size());
  if (std::deque<ProcessId>* line = std::exchange(task.line, nullptr)) {
    line->pop_front();
    if (!line->empty()) subject_.woken().push_back(line->front());
  }
}

// Of those in a line, only the first listens for a change, and it must then try again, as at a
// mutex. Any other wait ends for all sleepers at the instant when its condition comes true.
void Clock::fall_asleep(ProcessId id) {
  leave_core(id);
  const std::optional<Pending> wait = subject_.pending(id);
  if (!wait) return;
  Task& task = tasks_[index(id)];
  if (wait->timeout) {
    task.deadline = now_ + *wait->timeout;
    deadlines_.emplace(*task.deadline, id);
  } else if (task.line == nullptr && wait->waits_in_line) {
    task.line = &lines_[wait->target];
    task.line->push_back(id);
  }
  if (task.line == nullptr || task.line->front() == id) subject_.park(id);
}

void Clock::wake_sleepers(Task& waker) {
  // The steps taken here can add to the list.
  // NOLINTNEXTLINE(modernize-loop-convert)
  for (std::size_t next = 0; next < subject_.woken().size(); ++next) {
    const ProcessId id = subject_.woken()[next];
    const Task& sleeper = tasks_[index(id)];
    if (subject_.readiness(id) != Readiness::ready) {
      subject_.park(id);
      continue;
    }
    if (sleeper.line == nullptr) take_step(id);
    const bool is_paid_for = waker.cores != nullptr && sleeper.cores != nullptr;
    if (is_paid_for) waker.owed += costs_.wake;
    wake_at(id, is_paid_for ? now_ + waker.owed : now_);
  }
  subject_.woken().clear();
}

void Clock::wake_at(ProcessId id, Duration time) {
  schedule(id, tasks_[index(id)].cores == nullptr ? time : time + jitter_(costs_.wake_latency));
}

}  // namespace walsim::sim
