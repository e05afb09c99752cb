// storage/ipc/procsignal.c: the signals that end a process.
#include "model/postgres/postgres.hpp"

namespace walsim::model {

ProcSignals::ProcSignals(sim::System& system, const ProcessView& process)
    : pending(system, process.name + ".signals"), state(system, process.name + ".state") {
  pending.belongs_to(process.id);
  state.belongs_to(process.id);
}

// One step with the handler, which sets its flag and its process's latch.
SIM_FUNCTION(void, SendProcSignal, PGPROC& proc, Signal signal) {
  sim::Cell<PendingSignals>& pending = proc.signals.value().pending;
  sim::atomic({.operation = "kill", .cell = &pending, .work = sim::Work::system_call}, [&] {
    pending.edit().*signal = true;
    proc.procLatch.is_set.set(true);
    if (proc.procLatch.maybe_sleeping.get()) proc.procLatch.signal_pending.set(true);
  });
  sim::note("signal", [&] {
    PendingSignals sent;
    sent.*signal = true;
    return fmt::format("signals {}: {}", proc.name, to_string(sent));
  });
}

// The flag is the process's own, so it is never stale. A step only on a server that the scenario
// stops.
SIM_INLINE_FUNCTION(bool, is_pending, const Backend& me, Signal signal) {
  if (!me.proc.signals) return false;
  const sim::Cell<PendingSignals>& pending = me.proc.signals->pending;
  return sim::atomic({.operation = "load", .cell = &pending, .order = sim::Order::plain},
                     [&] { return pending.get().*signal; });
}

// tcop/postgres.c

// A SIGTERM comes from a stop, or from a checkpoint that wants the process's slot.
SIM_INLINE_FUNCTION(void, CHECK_FOR_INTERRUPTS, Backend& me) {
  const bool slot_wanted =
      me.MyReplicationSlot != nullptr && me.server.max_slot_wal_keep_size &&
      me.MyReplicationSlot->state.look([](const SlotState& slot) { return slot.owner_terminated; });
  if (slot_wanted || is_pending(me, &PendingSignals::terminate)) {
    ereport(me, {Cause::environment, "terminating connection due to administrator command"},
            "FATAL");
  }
}

// storage/ipc/ipc.c

SIM_FUNCTION(void, proc_exit, Backend& me) {
  sim::Cell<ProcessState>& state = me.proc.signals.value().state;
  sim::atomic({.operation = "exit", .cell = &state, .work = sim::Work::system_call},
              [&] { state.set(ProcessState::exited); });
}

std::string to_string(const PendingSignals& signals) {
  std::vector<std::string> names;
  if (signals.terminate) names.emplace_back("terminate");
  if (signals.got_STOPPING) names.emplace_back("got_STOPPING");
  if (signals.got_SIGUSR2) names.emplace_back("got_SIGUSR2");
  return names.empty() ? "none" : sim::join(names, ", ");
}

std::string_view to_string(ProcessState state) {
  if (state == ProcessState::running) return "running";
  return state == ProcessState::exited ? "exited" : "WALSNDSTATE_STOPPING";
}

}  // namespace walsim::model
