#include "model/patches/walsender_wakeup.hpp"

namespace walsim::model {
namespace {

// Every slot costs a spinlock, used or not. A latch is set whether or not its owner sleeps.
void scan_slots(Backend& me, bool physical, bool logical) {
  constexpr Size kDefaultMaxWalSenders = 10;
  const std::vector<WalSnd>& walsnds = me.server.WalSndCtl.walsnds;
  const Size max_wal_senders =
      me.config.max_wal_senders.value_or(std::max(kDefaultMaxWalSenders, walsnds.size()));
  for (Size i = 0; i < max_wal_senders; ++i) {
    sim::at("slot", i);
    sim::wait({.operation = "spinlock", .work = sim::Work::spinlock});
    if (i >= walsnds.size()) continue;
    const WalSnd& walsnd = walsnds[i];
    if (walsnd.kind == ReplicationKind::physical ? physical : logical) {
      sim::note("wake", [&] { return fmt::format("wakes {} in slot {}", walsnd.proc->name, i); });
      sim::report(fact::WakeupSent{me, *walsnd.proc});
      SetLatch(walsnd.proc->procLatch);
    }
  }
}

// Up to 15 the scan knew nothing of kinds, and replay woke nobody but at a switch of timelines.
void wake_by_scan(sim::System& system, bool knows_kinds) {
  system.leave_out(WalSndWait, ConditionVariablePrepareToSleep);
  system.leave_out(WalSndWait, ConditionVariableCancelSleep);
  if (knows_kinds) {
    system.rewrite(WalSndWakeup, [](Backend& me, bool physical, bool logical) {
      scan_slots(me, physical, logical);
      sim::report(WalSendersWoken{me, physical, logical});
    });
    return;
  }
  system.rewrite(WalSndWakeup, [](Backend& me, bool physical, bool logical) {
    scan_slots(me, true, true);
    sim::report(WalSendersWoken{me, physical, logical});
  });
  system.replace_in(ApplyWalRecord, WalSndWakeup, [](Backend& me, bool switchedTLI, bool logical) {
    if (switchedTLI) WalSndWakeup.original(me, switchedTLI, logical);
  });
}

struct CommonVariable : ConditionVariable {
  using ConditionVariable::ConditionVariable;
};

// The first patch had one variable for both kinds, which each new process initialised again.
void wake_by_one_variable(Server& server) {
  sim::System& system = server.system;
  const auto& cv = server.ShmemInitStruct<CommonVariable>(system, server.prefix + "WalSndCtl.cv");
  if (server.standby == nullptr) declare_wait_list(server, cv);

  system.rewrite(WalSndShmemInit,
                 [](Backend& me) { ConditionVariableInit(me, me.server.shmem<CommonVariable>()); });
  system.rewrite(WalSndWakeup, [](Backend& me, bool physical, bool logical) {
    ConditionVariableBroadcast(me, me.server.shmem<CommonVariable>());
    sim::report(WalSendersWoken{me, physical, logical});
  });
  system.replace_in(
      WalSndWait, ConditionVariablePrepareToSleep, [](Backend& me, ConditionVariable&) {
        ConditionVariablePrepareToSleep.original(me, me.server.shmem<CommonVariable>());
      });
  system.replace_in(WalSndWait, ConditionVariableCancelSleep, [](Backend& me, ConditionVariable&) {
    ConditionVariableCancelSleep.original(me, me.server.shmem<CommonVariable>());
  });
}

void apply_wakeup(Server& server, const sim::Settings& settings) {
  const std::string& design = settings.text("wakeup");
  if (design == "cv") return;
  if (design == "cv-v1") return wake_by_one_variable(server);
  if (design != "cv-recheck") return wake_by_scan(server.system, design == "scan");

  // A broadcast is not remembered, so one that came before the join has reached nobody.
  server.system.replace(wait_for_latch_or_socket, [](WalSender& sender, Lsn wanted) {
    if (!WalSndHasNews(sender, wanted)) wait_for_latch_or_socket.original(sender, wanted);
  });
}

const RegisterPatch wakeup_patch{
    {{{"wakeup", "cv", sim::one_of({"scan-on-switch", "scan", "cv-v1", "cv", "cv-recheck"}),
       "How walsenders are woken; cv is what PostgreSQL does"}},
     apply_wakeup}};

}  // namespace

SIM_FUNCTION(bool, WalSndHasNews, WalSender& sender, Lsn wanted) {
  Backend& me = sender.me;
  if (sender.kind == ReplicationKind::logical) {
    return wanted <= (RecoveryInProgress(me) ? GetXLogReplayRecPtr(me).lsn : GetFlushRecPtr(me));
  }
  if (sender.am_cascading_walsender == false) return wanted <= GetFlushRecPtr(me);
  const TimedPosition limit = GetStandbyFlushRecPtr(me);
  return sender.sendTimeLine != limit.tli || !RecoveryInProgress(me) || wanted <= limit.lsn;
}

}  // namespace walsim::model
