#include "model/replication/wakeup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/ipc/events.hpp"
#include "model/replication/sendable.hpp"
#include "model/replication/walsender.hpp"
#include "sim/base/errors.hpp"

namespace walsim::model {
namespace {

constexpr Size kDefaultMaxWalSenders = 10;

bool scans_slots(const Config& config) {
  return config.wakeup == Wakeup::scan_on_switch || config.wakeup == Wakeup::scan;
}

ConditionVariable& cv_of(Server& server, ReplicationKind kind) {
  WalSndCtlData& WalSndCtl = server.WalSndCtl;
  if (WalSndCtl.cv) return *WalSndCtl.cv;
  return kind == ReplicationKind::physical ? WalSndCtl.wal_flush_cv : WalSndCtl.wal_replay_cv;
}

// The client answers every ping, so the next one is always half the timeout away.
sim::Timer WalSndComputeSleeptime(const Config& config) {
  if (config.wal_sender_timeout.count() == 0) return {"idle timeout", std::chrono::seconds(10)};
  return {"keepalive at half of wal_sender_timeout", config.wal_sender_timeout / 2};
}

// Every slot costs a spinlock, used or not. A latch is set whether or not its owner sleeps.
void scan_slots(Backend& me, bool physical, bool logical) {
  const std::vector<WalSnd>& walsnds = me.server.WalSndCtl.walsnds;
  const Size max_wal_senders =
      me.config.max_wal_senders.value_or(std::max(kDefaultMaxWalSenders, walsnds.size()));
  for (Size i = 0; i < max_wal_senders; ++i) {
    sim::at("slot", i);
    sim::wait({.operation = "spinlock"});
    if (i >= walsnds.size()) continue;
    const WalSnd& walsnd = walsnds[i];
    if (walsnd.kind == ReplicationKind::physical ? physical : logical) {
      sim::note("wake", [&] { return fmt::format("wakes {} in slot {}", walsnd.proc->name, i); });
      sim::report(WakeupSent{me, *walsnd.proc});
      SetLatch(walsnd.proc->procLatch);
    }
  }
}

void sleep_until(WalSender& sender, Lsn wanted, const ConditionVariable* cv) {
  Backend& me = sender.me;
  const sim::Timer sleeptime = WalSndComputeSleeptime(me.config);
  const sim::WhenAtRest still_asleep([&] {
    sim::report(AsleepAtRest<Lsn>{me, wanted, sendable_wal(sender), cv, &sleeptime});
  });
  sim::note("sleep", [&] {
    return sender.kind == ReplicationKind::physical
               ? "goes to sleep until there is WAL beyond " + to_string(wanted - 1)
               : "goes to sleep until WAL reaches " + to_string(wanted);
  });
  const auto socket_ready = [&] { return socket_readable(sender); };
  WaitEventSetWait({me.proc.procLatch, &sleeptime, socket_ready});
}

}  // namespace

void InitWalSenderSlot(Server& server, PGPROC& proc, ReplicationKind kind, bool on_demand) {
  std::vector<WalSnd>& walsnds = server.WalSndCtl.walsnds;
  if (server.config.max_wal_senders == walsnds.size()) {
    throw sim::InputError(fmt::format(
        "number of requested standby connections exceeds \"max_wal_senders\" (currently {})",
        walsnds.size()));
  }
  walsnds.push_back({&proc, kind, on_demand});
}

bool starts_late(const Server& server, const PGPROC& walsender) {
  const auto waits = [&](const WalSnd& each) { return each.proc == &walsender && each.on_demand; };
  return server.postmaster != nullptr || std::ranges::any_of(server.WalSndCtl.walsnds, waits);
}

void WalSndShmemInit(Backend& me) {
  WalSndCtlData& WalSndCtl = me.server.WalSndCtl;
  if (me.config.cv_init_once || scans_slots(me.config)) return;
  if (WalSndCtl.cv) return ConditionVariableInit(me, *WalSndCtl.cv);
  ConditionVariableInit(me, WalSndCtl.wal_flush_cv);
  ConditionVariableInit(me, WalSndCtl.wal_replay_cv);
}

SIM_FUNCTION(void, WalSndWakeup, Backend& me, bool physical, bool logical) {
  WalSndCtlData& WalSndCtl = me.server.WalSndCtl;
  switch (me.config.wakeup) {
    case Wakeup::scan_on_switch:  // it knew nothing of kinds
      scan_slots(me, true, true);
      break;
    case Wakeup::scan:
      scan_slots(me, physical, logical);
      break;
    case Wakeup::cv_v1:
      ConditionVariableBroadcast(me, WalSndCtl.cv.value());
      break;
    case Wakeup::cv:
    case Wakeup::cv_recheck:
      if (physical) ConditionVariableBroadcast(me, WalSndCtl.wal_flush_cv);
      if (logical) ConditionVariableBroadcast(me, WalSndCtl.wal_replay_cv);
      break;
  }
  sim::report(WalSendersWoken{me, physical, logical});
}

void WalSndWakeupProcessRequests(Backend& me) {
  sim::scope([&] {
    if (me.wake_wal_senders == false) return;
    me.wake_wal_senders = false;
    WalSndWakeup(me, true, true);
  });
}

void wake_after_replay(Backend& me, bool switchedTLI) {
  if (me.config.wakeup == Wakeup::scan_on_switch && !switchedTLI) return;
  WalSndWakeup(me, switchedTLI, true);
}

SIM_FUNCTION(void, WalSndWait, WalSender& sender, Lsn wanted) {
  Backend& me = sender.me;
  sim::report(WalSenderCaughtUp{me, wanted});
  if (scans_slots(me.config)) return sleep_until(sender, wanted, nullptr);

  ConditionVariable& cv = cv_of(me.server, sender.kind);
  ConditionVariablePrepareToSleep(me, cv);
  // A broadcast is not remembered, so one that came before the join has reached nobody.
  const bool missed = me.config.wakeup == Wakeup::cv_recheck &&
                      sim::scope([&] { return WalSndSendLimit(sender) >= wanted; });
  if (!missed) sleep_until(sender, wanted, &cv);
  sim::at("awake");
  ConditionVariableCancelSleep(me, cv);
}

}  // namespace walsim::model
