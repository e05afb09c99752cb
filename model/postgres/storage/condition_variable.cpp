// storage/lmgr/condition_variable.c
#include "model/postgres/postgres.hpp"
#include "sim/process/alike.hpp"

namespace walsim::model {

bool ConditionVariable::contains(const PGPROC& proc) const {
  return std::ranges::count(wakeup.get(), proc.number) > 0;
}

std::optional<ProcNumber> ConditionVariable::pop_head() {
  if (wakeup.get().empty()) return std::nullopt;
  std::vector<ProcNumber>& list = wakeup.edit();
  const ProcNumber head = list.front();
  list.erase(list.begin());
  return head;
}

SIM_FUNCTION(void, ConditionVariableInit, Backend& /*me*/, ConditionVariable& cv) {
  cv.wakeup.store({});
  sim::note("init", [&] { return "initialises " + cv.wakeup.name() + ", emptying its wait list"; });
}

SIM_FUNCTION(void, ConditionVariablePrepareToSleep, Backend& me, ConditionVariable& cv) {
  me.cv_sleep_target = &cv.wakeup;
  spinlocked(cv.wakeup, [&] { cv.wakeup.edit().push_back(me.proc.number); });
  sim::note("join", [&] { return "joins the wait list of " + cv.wakeup.name(); });
}

// Sleeps until it finds itself taken off the wait list, and joins that again.
SIM_FUNCTION(void, ConditionVariableSleep, Backend& me, ConditionVariable& cv) {
  for (bool done = false; !done;) {
    sim::at("wait");
    WaitEventSetWait({me.proc.procLatch});
    ResetLatch(me.proc.procLatch);
    done = spinlocked(cv.wakeup, [&] {
      if (cv.contains(me.proc)) return false;
      cv.wakeup.edit().push_back(me.proc.number);
      return true;
    });
  }
  sim::note("join", [&] { return "joins the wait list of " + cv.wakeup.name(); });
}

SIM_FUNCTION(void, ConditionVariableCancelSleep, Backend& me, ConditionVariable& cv) {
  spinlocked(cv.wakeup, [&] {
    if (cv.contains(me.proc)) std::erase(cv.wakeup.edit(), me.proc.number);
  });
  me.cv_sleep_target = nullptr;
}

SIM_FUNCTION(void, ConditionVariableSignal, Backend& me, ConditionVariable& cv) {
  const std::optional<ProcNumber> proc = spinlocked(cv.wakeup, [&] { return cv.pop_head(); });
  if (proc) return wake_waiter(me, cv, *proc);
  sim::note("signal", [&] { return "signals " + cv.wakeup.name() + ", where nobody is waiting"; });
}

SIM_FUNCTION(void, ConditionVariableBroadcast, Backend& me, ConditionVariable& cv) {
  std::optional<ProcNumber> proc;
  bool have_sentinel = false;

  // If others remain, the broadcaster queues behind them: those who join later need not be woken.
  std::tie(proc, have_sentinel) = spinlocked(cv.wakeup, [&] {
    const std::optional<ProcNumber> first = cv.pop_head();
    const bool others = !cv.wakeup.get().empty();
    if (others) cv.wakeup.edit().push_back(me.proc.number);
    return std::pair(first, others);
  });
  sim::note("broadcast", [&] {
    return "broadcasts on " + cv.wakeup.name() + (proc ? "" : ", where nobody is waiting");
  });
  if (!proc) return;
  sim::report(fact::BroadcastBegun{me});

  for (;;) {
    sim::at("wake", proc, have_sentinel);
    if (proc && *proc != me.proc.number) wake_waiter(me, cv, *proc);
    if (!have_sentinel) break;
    sim::at("pop");
    std::tie(proc, have_sentinel) = spinlocked(cv.wakeup, [&] {
      const std::optional<ProcNumber> next = cv.pop_head();
      return std::pair(next, cv.contains(me.proc));
    });
  }
  sim::report(fact::BroadcastEnded{me});
}

// SetLatch() of a process that has been taken off the list.
SIM_INLINE_FUNCTION(void, wake_waiter, Backend& me, const ConditionVariable& cv,
                    ProcNumber waiter) {
  PGPROC& proc = me.server.GetPGProcByNumber(waiter);
  sim::note("wake",
            [&] { return "takes " + proc.name + " off " + cv.wakeup.name() + " to wake it"; });
  sim::report(fact::WakeupSent{me, proc});
  SetLatch(proc.procLatch);
}

void declare_wait_list(const Server& server, const ConditionVariable& cv) {
  const auto members = [&server, &cv] {
    std::vector<sim::ProcessId> waiting;
    for (const ProcNumber number : cv.wakeup.get()) {
      waiting.push_back(server.GetPGProcByNumber(number).id);
    }
    return waiting;
  };
  sim::Alike::in(server.system).queues.push_back({&cv.wakeup, members});
}

}  // namespace walsim::model
