// storage/ipc/latch.c
#include "model/postgres/postgres.hpp"

namespace walsim::model {

Latch::Latch(sim::System& system, const std::string& name)
    : is_set(system, name + ".is_set"),
      maybe_sleeping(system, name + ".maybe_sleeping"),
      signal_pending(system, name + ".signal_pending") {}

void Latch::OwnLatch(sim::ProcessId owner) {
  for (sim::Cell<bool>* cell : {&is_set, &maybe_sleeping, &signal_pending}) cell->belongs_to(owner);
}

SIM_FUNCTION(void, SetLatch, Latch& latch) {
  pg_memory_barrier("SetLatch: before testing is_set");
  if (latch.is_set.load()) return;
  latch.is_set.store(true);
  pg_memory_barrier("SetLatch: before testing maybe_sleeping");
  if (!latch.maybe_sleeping.load()) return;
  sim::atomic({.operation = "kill", .cell = &latch.signal_pending, .work = sim::Work::system_call},
              [&] { latch.signal_pending.set(true); });
}

SIM_FUNCTION(void, ResetLatch, Latch& latch) {
  latch.is_set.store(false);
  pg_memory_barrier("ResetLatch: after clearing is_set");
}

// storage/ipc/waiteventset.c

SIM_FUNCTION(WaitEvent, WaitEventSetWait, const WaitEventSet& set) {
  Latch& latch = set.latch;
  for (;;) {
    sim::at("top");
    if (!latch.is_set.load()) {
      latch.maybe_sleeping.store(true);
      pg_memory_barrier("WaitEventSetWait: after setting maybe_sleeping");
    }
    const std::optional<WaitEvent> event =
        latch.is_set.load() ? WaitEvent::WL_LATCH_SET : WaitEventSetWaitBlock(set);
    sim::at("awake", event);
    latch.maybe_sleeping.store(false);
    if (event) return *event;
  }
}

// Nothing, if a signal came although the latch is not set.
SIM_INLINE_FUNCTION(std::optional<WaitEvent>, WaitEventSetWaitBlock, const WaitEventSet& set) {
  const WaitEvent event = epoll_wait(set, set.latch.signal_pending, true);
  if (event == WaitEvent::WL_LATCH_SET && !set.latch.is_set.load()) return std::nullopt;
  return event;
}

WaitEvent epoll_wait(const WaitEventSet& set, sim::Cell<bool>& wakeup, bool drains) {
  const auto socket_ready = [&] { return set.socket_ready && set.socket_ready(); };
  const auto ready = [&] { return wakeup.get() || socket_ready(); };
  const sim::Step step{.operation = "epoll_wait",
                       .cell = &wakeup,
                       .ready = ready,
                       .timer = set.timeout,
                       .idle = set.idle,
                       .work = sim::Work::system_call};
  return sim::atomic(step, [&] {
    if (!wakeup.get()) return socket_ready() ? WaitEvent::WL_SOCKET : WaitEvent::WL_TIMEOUT;
    if (drains) wakeup.set(false);
    return WaitEvent::WL_LATCH_SET;
  });
}

}  // namespace walsim::model
