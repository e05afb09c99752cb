// An abstraction: nobody wakes a walsender. Its sleep can time out at any step, so it reads all
// that it would have read, and the wait lists no longer multiply the states of the writers.
#include "model/patches/polling_walsenders.hpp"

#include "model/patches/patch.hpp"
#include "sim/config/simplification.hpp"
#include "sim/process/memory/memory.hpp"
#include "sim/process/obligation.hpp"

namespace walsim::model {
namespace {

void sleep_until_timeout(WalSender& sender, Lsn wanted) {
  sim::report(WalSenderCaughtUp{sender.me, wanted});
  sim::sleep(WalSndComputeSleeptime(sender.me.config));
}

void let_walsenders_poll(sim::System& system) {
  system.add_bound("walsenders poll, and nobody wakes them (walsenders_poll)");
  system.replace(WalSndWait, sleep_until_timeout);
  system.replace(WalSndWakeupRequest, [](Backend& /*me*/) {});
  system.replace(WalSndWakeup, [](Backend& /*me*/, bool /*physical*/, bool /*logical*/) {});
  system.leave_out(WalSndLoop, ResetLatch);
  system.leave_out(WalSndWaitForWal, ResetLatch);
  system.leave_out(WalSndWaitForWal, SetLatch);
}

bool changes_wakeups(const sim::Patch& patch) {
  return patch.author != "latch" &&
         sim::concerns(patch, {&WalSndLoop, &WalSndWaitForWal, &WalSndWait,
                               &wait_for_latch_or_socket, &WalSndWakeup, &WalSndWakeupRequest,
                               &WalSndWakeupProcessRequests, &WalSndShmemInit,
                               &ConditionVariablePrepareToSleep, &ConditionVariableCancelSleep,
                               &ConditionVariableBroadcast, &ConditionVariableSignal, &wake_waiter,
                               &SetLatch, &ResetLatch, &WaitEventSetWait, &WaitEventSetWaitBlock});
}

// A single walsender keeps its wait list to itself, which costs little.
void offer_polling(Server& server, const sim::Settings& settings) {
  sim::Simplifications::of(server.system)
      .offer(settings, server.WalSndCtl.walsnds.size() > 1,
             {"walsenders_poll", "the steps of wakeups", watches_wakeups, changes_wakeups,
              let_walsenders_poll, weak_memory_in(settings)});
}

const RegisterPatch polling_patch{
    {{sim::simplifying_setting(
         "walsenders_poll",
         "Nobody wakes walsenders; auto does this for two or more, if nothing "
         "that is checked needs wakeups")},
     offer_polling,
     "primary",
     Counts::always}};

}  // namespace

// A walsender that has yet to poll also leaves others asleep for longer.
bool watches_wakeups(const sim::System& system) {
  return system.find<sim::Liveness>() != nullptr ||
         sim::monitors_any<fact::WakeupSent, fact::WalSendersWoken, fact::BroadcastBegun,
                           fact::BroadcastEnded, fact::WalSenderAsleep, fact::WalWriterAsleep,
                           fact::SyncRepWaiterAsleep, fact::LSNWaiterAsleep,
                           fact::WalReceiverAsleep, fact::FlusherAsleep, fact::StartupAwaitsStream,
                           fact::StartupAwaitsRetry>(system);
}

std::string weak_memory_in(const sim::Settings& settings) {
  const bool is_weak = settings.has(sim::kMemoryModel) && settings.text(sim::kMemoryModel) != "sc";
  return is_weak ? "the memory model " + settings.text(sim::kMemoryModel) : "";
}

}  // namespace walsim::model
