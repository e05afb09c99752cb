// A sleeper whose condition is true once nothing else can happen has lost its wakeup.
#include <fmt/core.h>

#include <algorithm>

#include "properties/buffers.hpp"
#include "properties/goal.hpp"
#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

// Its flush would bring a wakeup of its own.
std::string walwriter_prospect(const ServerView& server) {
  if (!server.has(BackendType::wal_writer)) return "";
  const Lsn wanted = std::max(server.position(Position::write_requested).page_start(),
                              server.position(Position::async_committed));
  if (wanted <= server.position(Position::flushed)) return "";
  return fmt::format(
      ", or sooner that of the WAL writer, which has more to flush (wal_writer_delay is {:g} s)",
      seconds(server.config.WalWriterDelay));
}

std::string wait_list_remark(const ProcessView& process, const WaitList* joined) {
  if (joined == nullptr || std::ranges::count(joined->get(), process.number) != 0) return "";
  return ", it is no longer on the wait list of " + joined->name();
}

void sleeps_although(const Origin& sleeper, const std::string& news,
                     const std::string& outlook = "") {
  sim::fail("no-lost-wakeup", fmt::format("{} sleeps although {}, and no wakeup is on its way{}",
                                          sleeper.process.name, news, outlook));
}

void judge_walsender(const WalSenderAsleep& wait) {
  if (!has_news(wait)) return;
  const Lsn sendable = sendable_wal(wait.server, wait.process.type);
  const std::string news =
      sendable >= wait.wanted
          ? fmt::format("the WAL up to {} is ready to be sent", to_string(sendable))
          : "it has news for its client";
  sleeps_although(wait, news + wait_list_remark(wait.process, wait.joined),
                  fmt::format("; only a timeout ends the sleep, after {:g} s ({}){}",
                              seconds(wait.timeout.duration), wait.timeout.name,
                              walwriter_prospect(wait.server)));
}

void judge_counter(const CounterAwaited& wait) {
  if (wait.value < wait.wanted) return;
  sleeps_although(wait,
                  fmt::format("the counter is at {}{}", wait.value,
                              wait_list_remark(wait.process, wait.joined)),
                  "; it sleeps for ever");
}

void judge_waiter(const LSNWaiterAsleep& wait) {
  if (!is_due(wait.server, wait.type, wait.target)) return;
  const Lsn position = awaited_position(wait.server, wait.type);
  sleeps_although(
      wait,
      (position >= wait.target
           ? fmt::format("it waits for {} and the {} position is {}", to_string(wait.target),
                         to_string(wait.type), to_string(position))
           : "recovery is over") +
          (wait.in_heap ? "" : ", it is no longer in the waiters' heap"),
      walwriter_prospect(wait.server).empty() ? "" : "; the WAL writer's next round brings one");
}

void judge_startup(const StartupAwaitsStream& wait) {
  const TimedPosition received = usable_wal(wait.server);
  if (received.tli == wait.wanted.tli && received.lsn >= wait.wanted.lsn) {
    sleeps_although(
        wait, fmt::format("the WAL up to {} is ready to be replayed", to_string(received.lsn)));
  } else if (wait.walreceiver_stopped) {
    sleeps_although(wait, "the walreceiver has exited");
  } else if (wait.server.promotion_requested()) {
    sleeps_although(wait, "promotion has been asked for");
  }
}

void watch_standby_sleepers(const ServerView& server) {
  on<StartupAwaitsStream>(server, judge_startup);
  on<WalReceiverAsleep>(server, [](const WalReceiverAsleep& wait) {
    if (wait.reply_requested) sleeps_although(wait, "a reply has been asked for");
  });
  on<FlusherAsleep>(server, [](const FlusherAsleep& wait) {
    if (wait.written <= wait.synced) return;
    sleeps_although(
        wait, fmt::format("the WAL up to {} is ready to be flushed", to_string(wait.written)));
  });
}

void watch_sleepers(ServerView& server) {
  on<WalSenderAsleep>(server, judge_walsender);
  on<CounterAwaited>(server, judge_counter);
  on<LSNWaiterAsleep>(server, judge_waiter);
  on<SyncRepWaiterAsleep>(server, [](const SyncRepWaiterAsleep& wait) {
    if (wait.confirmed >= wait.lsn) sleeps_although(wait, "the standby has confirmed its commit");
  });
  if (is_standby(server)) return watch_standby_sleepers(server);
  watch_lock_sleepers(server.system);
  if (server.has(BackendType::wal_writer)) {
    leave_unjudged(server.system, "no-lost-wakeup", "the WAL writer, which works by its timeout");
  }
}

// A model with less than a whole server is there for its sleepers.
bool has_sleepers(const ServerView& server) {
  return !is_whole(server) || has_walsenders(server) || has_waiters(server) || is_standby(server);
}

const sim::Register<sim::Property> wakeup_properties{
    property_about({is_any_server, has_sleepers, "there is no walsender or standby"},
                   "no-lost-wakeup",
                   "No process sleeps on a condition that is true with no wakeup on its way; a "
                   "timeout is none",
                   watch_sleepers),
};

const sim::Register<sim::Goal> wakeup_goals{
    {"waiter-signalled", "A process set the latch of a waiter", reached_by<WakeupSent>()},
    {"walsenders-woken", "WalSndWakeup ran", reached_by<WalSendersWoken>()},
    {"walsender-caught-up", "A walsender sent new WAL and went back to waiting",
     reached_when<WalSenderCaughtUp>([](const WalSenderCaughtUp& event) {
       return event.wanted > event.server.start_lsn + SizeOfXLogRecord;
     })},
    {"eviction-flushed", "An inserter that made room in the ring finished and synced a segment",
     reached_when<SegmentFinished>(
         [](const SegmentFinished& event) { return event.while_inserting; })},
};

}  // namespace
}  // namespace walsim::properties
