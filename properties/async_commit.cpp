// An asynchronous commit is flushed within three times wal_writer_delay. Steps take no time, so
// its age is what the WAL writer has slept since.
#include <fmt/core.h>

#include <algorithm>

#include "model/xlog/walwriter.hpp"
#include "properties/goal.hpp"
#include "properties/subject.hpp"

namespace walsim::properties {
namespace {

using namespace model;

constexpr Size kMostDelays = 3;

// Entry i is the latest unflushed commit that has waited through i + 1 delays, or invalid.
using Ages = std::vector<Lsn>;

double seconds(sim::Duration duration) { return std::chrono::duration<double>(duration).count(); }

// A timer may run out early in a search, so a long sleep is judged only where it really happens:
// at rest.
void count_delay(const WalWriterTimedOut& event, sim::Cell<Ages>& ghost) {
  const Backend& writer = event.backend;
  if (event.timeout.duration > writer.config.WalWriterDelay) return;
  Ages& ages = ghost.edit();
  ages.pop_back();
  ages.insert(ages.begin(), writer.XLogCtl.asyncXactLSN.get());
  const Lsn flushed = writer.XLogCtl.logFlushResult.get();
  std::ranges::replace_if(
      ages, [&](Lsn commit) { return commit <= flushed; }, Lsn{});
}

void judge_sleep(const WalWriterAtRest& event, Ages ages) {
  const Backend& writer = event.backend;
  const sim::Duration delay = writer.config.WalWriterDelay;
  ages.insert(ages.begin(), writer.XLogCtl.asyncXactLSN.get());
  for (Size delays = ages.size(); delays-- > 0;) {
    const sim::Duration wait = delay * delays + event.timeout.duration;
    if (ages[delays] <= writer.XLogCtl.logFlushResult.get() || wait <= delay * kMostDelays)
      continue;
    return sim::fail(
        "async-commit-flushed",
        fmt::format("the asynchronous commit that ends at {} can stay unflushed for {:g} s, until "
                    "a timeout ({}) wakes the WAL writer; three times wal_writer_delay is {:g} s",
                    to_string(ages[delays]), seconds(wait), event.timeout.name,
                    seconds(delay * kMostDelays)));
  }
}

void watch_wal_writer(Server& server) {
  auto& ages = server.ShmemInitStruct<sim::Cell<Ages>>(
      server.system, ghost_name(server, "async_commit_ages"), Ages(kMostDelays));
  on<WalWriterTimedOut>(server, [&ages](const auto& event) { count_delay(event, ages); });
  on<WalWriterAtRest>(server, [&ages](const auto& event) { judge_sleep(event, ages.get()); });
  leave_unjudged(server.system, "async-commit-flushed", "the time that writes and fsyncs take");
}

bool watch_commits(sim::System& system) {
  bool watched = false;
  for (Server* server : servers_of(system)) {
    if (server->walwriterProc == nullptr) continue;
    watch_wal_writer(*server);
    watched = true;
  }
  return watched;
}

const sim::Register<sim::Property> async_commit_properties{
    {"async-commit-flushed", "An asynchronous commit is flushed within three wal_writer_delay",
     watch_commits},
};

const sim::Register<sim::Goal> async_commit_goals{
    {"walwriter-hibernated", "The WAL writer took its long sleep",
     reached_when<WalWriterTimedOut>([](const WalWriterTimedOut& event) {
       return event.timeout.duration > event.backend.config.WalWriterDelay;
     })},
    {"walwriter-flushed", "The WAL writer published a flush",
     reached_when<PositionPublished>([](const PositionPublished& event) {
       const Backend& writer = event.backend;
       return &writer.proc == writer.server.walwriterProc &&
              writer.XLogCtl.logFlushResult.get() > writer.server.start_lsn;
     })},
};

}  // namespace
}  // namespace walsim::properties
