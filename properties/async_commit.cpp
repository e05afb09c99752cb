// An asynchronous commit is flushed within three times wal_writer_delay. Steps take no time, so
// its age is what the WAL writer has slept since.
#include <fmt/core.h>

#include <algorithm>

#include "properties/goal.hpp"
#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

constexpr Size kMostDelays = 3;

// Entry i is the latest unflushed commit that has waited through i + 1 delays, or invalid.
using Ages = std::vector<Lsn>;

// A timer may run out early in a search, so a long sleep is judged only where it really happens:
// at rest.
void count_delay(const WalWriterTimedOut& event, sim::Cell<Ages>& ghost) {
  const ServerView& server = event.server;
  if (event.timeout.duration > server.config.WalWriterDelay) return;
  Ages& ages = ghost.edit();
  ages.pop_back();
  ages.insert(ages.begin(), server.position(Position::async_committed));
  const Lsn flushed = server.position(Position::flushed);
  std::ranges::replace_if(
      ages, [&](Lsn commit) { return commit <= flushed; }, Lsn{});
}

void judge_sleep(const WalWriterAsleep& event, Ages ages) {
  const ServerView& server = event.server;
  const sim::Duration delay = server.config.WalWriterDelay;
  ages.insert(ages.begin(), server.position(Position::async_committed));
  for (Size delays = ages.size(); delays-- > 0;) {
    const sim::Duration wait = delay * delays + event.timeout.duration;
    if (ages[delays] <= server.position(Position::flushed) || wait <= delay * kMostDelays) continue;
    return sim::fail(
        "async-commit-flushed",
        fmt::format("the asynchronous commit that ends at {} can stay unflushed for {:g} s, until "
                    "a timeout ({}) wakes the WAL writer; three times wal_writer_delay is {:g} s",
                    to_string(ages[delays]), seconds(wait), event.timeout.name,
                    seconds(delay * kMostDelays)));
  }
}

void watch_wal_writer(ServerView& server) {
  auto& ages = ghost_until_crash(server, "async_commit_ages", Ages(kMostDelays));
  on<WalWriterTimedOut>(server, [&ages](const auto& event) { count_delay(event, ages); });
  on<WalWriterAsleep>(server, [&ages](const auto& event) { judge_sleep(event, ages.get()); });
  leave_unjudged(server.system, "async-commit-flushed", "the time that writes and fsyncs take");
}

bool watch_commits(sim::System& system) {
  bool watched = false;
  for (ServerView* server : servers_of(system)) {
    if (!server->has(BackendType::wal_writer)) continue;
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
       return event.timeout.duration > event.server.config.WalWriterDelay;
     })},
    {"walwriter-flushed", "The WAL writer published a flush",
     reached_when<PositionPublished>([](const PositionPublished& event) {
       const ServerView& server = event.server;
       return event.process.type == BackendType::wal_writer &&
              server.position(Position::flushed) > server.start_lsn;
     })},
};

}  // namespace
}  // namespace walsim::properties
