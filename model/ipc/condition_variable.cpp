#include "model/ipc/condition_variable.hpp"

#include <algorithm>
#include <optional>

#include "model/ipc/atomics.hpp"
#include "model/ipc/events.hpp"

namespace walsim::model {
namespace {

using WaitList = std::vector<ProcNumber>;

struct Popped {
  std::optional<ProcNumber> proc;
  bool more = false;  // the broadcast must look at the list again
  [[nodiscard]] auto fields() const { return std::tie(proc, more); }
};

bool contains(const WaitList& list, ProcNumber proc) {
  return std::find(list.begin(), list.end(), proc) != list.end();
}

std::optional<ProcNumber> pop_head(ConditionVariable& cv) {
  if (cv.wakeup.get().empty()) return std::nullopt;
  WaitList& list = cv.wakeup.edit();
  const ProcNumber head = list.front();
  list.erase(list.begin());
  return head;
}

// If others remain, the broadcaster queues behind them as a sentinel: those who join later need
// not be woken. Without that it goes on until it finds the list empty.
Popped pop_first(Backend& me, ConditionVariable& cv) {
  const std::optional<ProcNumber> first = pop_head(cv);
  if (!me.config.cv_sentinel) return {first, first.has_value()};
  const bool more = !cv.wakeup.get().empty();
  if (more) cv.wakeup.edit().push_back(me.proc.number);
  return {first, more};
}

Popped pop_next(Backend& me, ConditionVariable& cv) {
  const std::optional<ProcNumber> next = pop_head(cv);
  if (!me.config.cv_sentinel) return {next, next.has_value()};
  return {next, contains(cv.wakeup.get(), me.proc.number)};
}

void wake(Backend& me, const ConditionVariable& cv, std::optional<ProcNumber> waiter) {
  if (!waiter || *waiter == me.proc.number) return;
  PGPROC& proc = me.server.GetPGProcByNumber(*waiter);
  sim::note("wake",
            [&] { return "takes " + proc.name + " off " + cv.wakeup.name() + " to wake it"; });
  sim::report(WakeupSent{me, proc});
  SetLatch(proc.procLatch);
}

void reset_latch_if(Backend& me, LatchReset now) {
  if (me.config.cv_reset_latch != now) return;
  ResetLatch(me.proc.procLatch);
  sim::note("reset", [] { return std::string("clears its latch"); });
}

void note_join(const ConditionVariable& cv) {
  sim::note("join", [&] { return "joins the wait list of " + cv.wakeup.name(); });
}

}  // namespace

SIM_FUNCTION(void, ConditionVariableInit, Backend& /*me*/, ConditionVariable& cv) {
  cv.wakeup.store({});
  sim::note("init", [&] { return "initialises " + cv.wakeup.name() + ", emptying its wait list"; });
}

SIM_FUNCTION(void, ConditionVariablePrepareToSleep, Backend& me, ConditionVariable& cv) {
  reset_latch_if(me, LatchReset::before_enqueue);
  spinlocked(cv.wakeup, [&] { cv.wakeup.edit().push_back(me.proc.number); });
  note_join(cv);
  reset_latch_if(me, LatchReset::after_enqueue);
}

SIM_FUNCTION(void, ConditionVariableSleep, Backend& me, ConditionVariable& cv) {
  for (;;) {
    sim::at("wait");
    WaitEventSetWait({me.proc.procLatch});
    sim::at("awake");
    ResetLatch(me.proc.procLatch);
    const bool done = spinlocked(cv.wakeup, [&] {
      if (contains(cv.wakeup.get(), me.proc.number)) return false;
      cv.wakeup.edit().push_back(me.proc.number);
      return true;
    });
    if (done) return note_join(cv);
  }
}

SIM_FUNCTION(void, ConditionVariableCancelSleep, Backend& me, ConditionVariable& cv) {
  const bool pass_on = spinlocked(cv.wakeup, [&] {
    if (!contains(cv.wakeup.get(), me.proc.number)) return !me.config.cv_quiet_cancel;
    std::erase(cv.wakeup.edit(), me.proc.number);
    return false;
  });
  if (!pass_on) return;
  sim::note("signal", [] { return std::string("finds itself woken, and passes the signal on"); });
  ConditionVariableSignal(me, cv);
}

SIM_FUNCTION(void, ConditionVariableSignal, Backend& me, ConditionVariable& cv) {
  const std::optional<ProcNumber> waiter = spinlocked(cv.wakeup, [&] { return pop_head(cv); });
  if (!waiter) {
    sim::note("signal",
              [&] { return "signals " + cv.wakeup.name() + ", where nobody is waiting"; });
  }
  wake(me, cv, waiter);
}

SIM_FUNCTION(void, ConditionVariableBroadcast, Backend& me, ConditionVariable& cv) {
  Popped popped = spinlocked(cv.wakeup, [&] { return pop_first(me, cv); });
  sim::note("broadcast", [&] {
    return "broadcasts on " + cv.wakeup.name() + (popped.proc ? "" : ", where nobody is waiting");
  });
  if (!popped.proc) return;

  sim::report(BroadcastBegun{me});
  for (;;) {
    sim::at("wake", popped);
    wake(me, cv, popped.proc);
    if (!popped.more) break;
    sim::at("pop");
    popped = spinlocked(cv.wakeup, [&] { return pop_next(me, cv); });
  }
  sim::report(BroadcastEnded{me});
}

}  // namespace walsim::model
