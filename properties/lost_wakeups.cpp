// A sleeper whose condition is true once nothing else can happen has lost its wakeup.
#include <fmt/core.h>

#include <algorithm>

#include "model/ipc/events.hpp"
#include "model/replication/syncrep.hpp"
#include "model/replication/wakeup.hpp"
#include "model/standby/events.hpp"
#include "properties/buffers.hpp"
#include "properties/goal.hpp"
#include "properties/subject.hpp"

namespace walsim::properties {
namespace {

using namespace model;

std::string rescue(const sim::Timer* timeout) {
  if (timeout == nullptr) return "it sleeps for ever";
  return fmt::format("only a timeout ends the sleep, after {:g} s ({})",
                     std::chrono::duration<double>(timeout->duration).count(), timeout->name);
}

// Its flush would bring a wakeup of its own.
std::string walwriter_prospect(const Server& server) {
  if (server.walwriterProc == nullptr) return "";
  const XLogCtlData& XLogCtl = server.XLogCtl;
  const Lsn wanted =
      std::max(XLogCtl.LogwrtRqst_Write.get().page_start(), XLogCtl.asyncXactLSN.get());
  if (wanted <= XLogCtl.logFlushResult.get()) return "";
  return fmt::format(
      ", or sooner that of the WAL writer, which has more to flush (wal_writer_delay is {:g} s)",
      std::chrono::duration<double>(server.config.WalWriterDelay).count());
}

std::string standing(const PGPROC& proc, const ConditionVariable* cv) {
  if (cv == nullptr || std::ranges::count(cv->wakeup.get(), proc.number) != 0) return "";
  return ", it is no longer on the wait list of " + cv->wakeup.name();
}

std::string condition(Lsn available) {
  return fmt::format("the WAL up to {} is ready to be sent", to_string(available));
}

std::string condition(Size available) { return fmt::format("the counter is at {}", available); }

template <class Value>
void judge(const AsleepAtRest<Value>& sleeper) {
  if (sleeper.available < sleeper.wanted) return;
  const PGPROC& proc = sleeper.backend.proc;
  sim::fail("no-lost-wakeup",
            fmt::format("{} sleeps although {}{}, and no wakeup is on its way; {}{}", proc.name,
                        condition(sleeper.available), standing(proc, sleeper.cv),
                        rescue(sleeper.timeout), walwriter_prospect(sleeper.backend.server)));
}

void sleeps_although(const Backend& sleeper, const std::string& news) {
  sim::fail("no-lost-wakeup", fmt::format("{} sleeps although {}, and no wakeup is on its way",
                                          sleeper.proc.name, news));
}

void judge_startup(const StartupAwaitsStream& wait) {
  const Server& server = wait.backend.server;
  const TimedPosition received = usable_wal(server);
  if (received.tli == wait.wanted.tli && received.lsn >= wait.wanted.lsn) {
    sleeps_although(wait.backend, fmt::format("the WAL up to {} is ready to be replayed",
                                              to_string(received.lsn)));
  } else if (server.standby->WalRcv.walRcvState.get() == WalRcvState::STOPPED) {
    sleeps_although(wait.backend, "the walreceiver has exited");
  } else if (server.standby->XLogRecoveryCtl.SharedPromoteIsTriggered.get()) {
    sleeps_although(wait.backend, "promotion has been asked for");
  }
}

void watch_standby_sleepers(const Server& server) {
  const WalRcvData& WalRcv = server.standby->WalRcv;
  on<StartupAwaitsStream>(server, judge_startup);
  on<WalReceiverAsleep>(server, [&](const WalReceiverAsleep& wait) {
    if (WalRcv.apply_reply_requested.get())
      sleeps_although(wait.backend, "a reply has been asked for");
  });
  on<FlusherAsleep>(server, [&](const FlusherAsleep& wait) {
    const Lsn written = WalRcv.writtenUpto.get().lsn;
    if (written <= WalRcv.syncedUpto.get()) return;
    sleeps_although(wait.backend,
                    fmt::format("the WAL up to {} is ready to be flushed", to_string(written)));
  });
}

void watch_sleepers(Server& server) {
  on<AsleepAtRest<Lsn>>(server, judge<Lsn>);
  on<AsleepAtRest<Size>>(server, judge<Size>);
  on<SyncRepWaiterAsleep>(server, [&server](const SyncRepWaiterAsleep& wait) {
    if (server.sync_rep->lsn.get() < wait.lsn) return;
    sleeps_although(wait.backend, "the standby has confirmed its commit");
  });
  if (is_standby(server)) return watch_standby_sleepers(server);
  watch_lock_sleepers(server.system);
  if (server.walwriterProc != nullptr) {
    leave_unjudged(server.system, "no-lost-wakeup", "the WAL writer, which works by its timeout");
  }
}

// A model with less than a whole server is there for its sleepers.
bool has_sleepers(const Server& server) {
  return !is_whole(server) || has_walsenders(server) || is_standby(server);
}

const sim::Register<sim::Property> wakeup_properties{
    property_about({is_any_server, has_sleepers, "there is no walsender or standby"},
                   "no-lost-wakeup",
                   "No process sleeps on a condition that is true with no wakeup on its way; a "
                   "timeout is none",
                   watch_sleepers),
};

// Only an eviction writes while it holds an insertion lock.
bool flushed_by_eviction(const PositionPublished& event) {
  const Backend& writer = event.backend;
  const bool inserting = writer.MyLockNo.peek().has_value();
  return inserting && writer.wake_wal_senders.peek();
}

const sim::Register<sim::Goal> wakeup_goals{
    {"waiter-signalled", "A process set the latch of a waiter",
     reached_when<WakeupSent>([](const WakeupSent& /*event*/) { return true; })},
    {"walsenders-woken", "WalSndWakeup ran",
     reached_when<WalSendersWoken>([](const WalSendersWoken& /*event*/) { return true; })},
    {"walsender-caught-up", "A walsender sent new WAL and went back to waiting",
     reached_when<WalSenderCaughtUp>([](const WalSenderCaughtUp& event) {
       return event.wanted > event.backend.server.start_lsn + SizeOfXLogRecord;
     })},
    {"eviction-flushed", "An inserter that made room in the ring finished and synced a segment",
     reached_when<PositionPublished>(flushed_by_eviction)},
};

}  // namespace
}  // namespace walsim::properties
