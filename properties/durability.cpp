// Properties of what outlives a crash.
#include <fmt/core.h>

#include <algorithm>

#include "properties/goal.hpp"
#include "properties/inserted_wal.hpp"
#include "properties/replicated_commits.hpp"
#include "properties/standby.hpp"
#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

std::string recovery_text(const RedoDone& done) {
  return done.end.valid() ? "recovery ends at " + to_string(done.end) : "recovery cannot begin";
}

// How far the server holds its WAL of this timeline to be flushed; invalid if it says nothing.
Lsn flushed_on(const ServerView& server, TimeLine tli) {
  if (!is_standby(server) || server.promoted_to() == tli) {
    return server.position(Position::flushed);
  }
  const TimedPosition received = usable_wal(server);
  return received.tli == tli ? received.lsn : Lsn{};
}

// A record of which only a part was flushed may be lost.
void watch_flushed_records(ServerView& server) {
  const InsertedWal& log = InsertedWal::of(server.system);
  auto& last_flushed = ghost<Lsn>(server, "last flushed record");
  on<ServerCrashed>(server, [&](const ServerCrashed& /*crash*/) {
    const XLogRecord* record = log.last_record_before(server.position(Position::flushed));
    if (record != nullptr) last_flushed.set(record->inserted_at);
  });
  on<RedoDone>(server, [&](const RedoDone& done) {
    if (done.end > last_flushed.get()) return;
    sim::fail("flushed-survives-crash",
              fmt::format("{}, but the record at {} had been flushed", recovery_text(done),
                          to_string(last_flushed.get())));
  });
  // From here on the flush position covers it again.
  on<WalResumed>(server, [&](const WalResumed& /*resumed*/) { last_flushed.set({}); });
}

// A standby's recovery has no end, and would stream again what it has lost, so its files are
// judged.
void watch_received_wal(ServerView& server) {
  const Lsn start = server.start_lsn.page_start();
  auto& flushed = ghost<WalImage>(server, "flushed before the crash");
  const auto timeline = [&server] {
    return server.in_recovery() ? server.received().tli : server.promoted_to();
  };
  on<ServerCrashed>(server, [&, start, timeline](const ServerCrashed& /*crash*/) {
    flushed.set(image_of_files(server, start, flushed_on(server, timeline()), timeline()));
  });
  on<DiskSettled>(server, [&, start, timeline](const DiskSettled& /*disk*/) {
    const WalImage before = std::exchange(flushed.edit(), {});
    const WalImage after = image_of_files(server, start, before.end(), timeline());
    for (Lsn at = start; at < before.end(); at = at.page_end()) {
      // A file that it had removed may come back.
      if (after.page(at) == before.page(at) || before.page(at) == Page{}) continue;
      return sim::fail(
          "flushed-survives-crash",
          fmt::format("the standby had flushed up to {}, but its crash turns {} into {}",
                      to_string(before.end()), to_string(before.page(at)),
                      to_string(after.page(at))));
    }
  });
}

void watch_flushed_wal(ServerView& server) {
  if (can_crash(server)) (is_standby(server) ? watch_received_wal : watch_flushed_records)(server);
}

bool can_lose_commits(const ServerView& server) {
  if (is_standby(server)) return may_be_promoted(server) && can_crash(server);
  return can_crash(server) || waits_for_standby(server);
}

void watch_acknowledged_commits(ServerView& server) {
  if (has_real_primary(server)) return watch_replicated_commits(server);
  if (is_standby(server) && !can_lose_commits(server)) return;
  auto& acknowledged = ghost<Lsn>(server, "acknowledged");
  on<CommitAcknowledged>(server, [&](const CommitAcknowledged& commit) {
    acknowledged.set(std::max(acknowledged.get(), commit.end));
  });
  on<RedoDone>(server, [&](const RedoDone& done) {
    if (done.end >= acknowledged.get()) return;
    sim::fail("ack-implies-durable",
              fmt::format("{}, but the commit that ends at {} had been acknowledged",
                          recovery_text(done), to_string(acknowledged.get())));
  });
  if (waits_for_standby(server) && !can_crash(server)) {
    leave_unjudged(server.system, "ack-implies-durable", "a primary that never crashes");
  }
}

bool replays_wal(const ServerView& server) { return server.has(BackendType::startup); }

void watch_replay(ServerView& server) {
  if (is_standby(server)) watch_standby_replay(server, "replay-is-prefix-of-inserted");
  if (&server != &first_server(server.system)) return;
  const InsertedWal& log = InsertedWal::of(server.system);
  on<RecordReplayed>(server, [&](const RecordReplayed& redo) {
    const XLogRecord* inserted = log.record_at(redo.lsn);
    const auto fail = [&](const std::string& what) {
      sim::fail("replay-is-prefix-of-inserted",
                fmt::format("recovery replays at {} {}", to_string(redo.lsn), what));
    };
    if (inserted == nullptr || *inserted != redo.record) {
      fail(fmt::format("a leftover: the {}", to_string(redo.record)));
    } else if (redo.previous.valid() && inserted->xl_prev != redo.previous) {
      fail(fmt::format("without the record at {}", to_string(inserted->xl_prev)));
    }
  });
}

// A removed file keeps its place in the image, since a power loss may bring it back.
WalImage extended(const ServerView& server, TimeLine tli, const WalImage& old, Lsn from, Lsn end) {
  const WalImage files = image_of_files(server, from, end, tli);
  WalImage image(from);
  for (Lsn at = from; at < end; at = at.page_end()) {
    const WalImage& source = has_segment_file(server, at, tli) ? files : old;
    image.put(at, std::min(end, at.page_end()) - at, source.page(at));
  }
  return image;
}

// The flushed WAL as it first was, against the files as they are, whenever a position moves.
void watch_bytes_of_timeline(ServerView& server, TimeLine tli, sim::Cell<WalImage>& first_seen) {
  on<PositionPublished>(server, [&, tli](const PositionPublished& /*event*/) {
    const WalImage& old = first_seen.get();
    const Lsn end = std::max(old.end(), flushed_on(server, tli));
    Lsn from = old.start();
    while (from < old.end() && !has_segment_file(server, from, tli)) from = from.page_end();
    const WalImage now = image_of_files(server, from, old.end(), tli);
    for (Lsn at = from; at < old.end(); at = at.page_end()) {
      if (!has_segment_file(server, at, tli) || now.page(at) == old.page(at)) continue;
      sim::fail("flushed-bytes-never-change",
                fmt::format("WAL had been flushed up to {}{}, but {} has become {}",
                            to_string(old.end()), is_standby(server) ? " on the standby" : "",
                            to_string(old.page(at)), to_string(now.page(at))));
      return;
    }
    first_seen.set(extended(server, tli, old, from, end));
  });
}

void watch_flushed_bytes(ServerView& server) {
  const Lsn start = server.start_lsn.page_start();
  watch_bytes_of_timeline(
      server, kFirstTimeLine,
      ghost(server, "flushed", image_of_files(server, start, server.start_lsn)));
  if (!is_standby(server)) return;
  for (TimeLine tli = kSecondTimeLine; tli <= server.standby_role->last_timeline; ++tli.value) {
    watch_bytes_of_timeline(
        server, tli, ghost(server, "flushed on timeline " + to_string(tli), WalImage(start)));
  }
}

const sim::Register<sim::Property> durability_properties{
    property_about(kCrashes, "flushed-survives-crash",
                   "Recovery finds every record that had been flushed", watch_flushed_wal),
    property_about(
        {is_whole, can_lose_commits, "the primary never crashes and waits for no standby"},
        "ack-implies-durable",
        "An acknowledged commit is there after recovery, and on a synchronous standby",
        watch_acknowledged_commits),
    property_about({is_whole, replays_wal, "no server crashes"}, "replay-is-prefix-of-inserted",
                   "Recovery replays what was inserted, in order and with no gap", watch_replay),
    property_about(kWalFiles, "flushed-bytes-never-change",
                   "An LSN that was flushed keeps its bytes, also across a crash",
                   watch_flushed_bytes),
};

// A standby that has crashed replays its own pg_wal again.
bool watch_replayed_commits(sim::System& system, sim::GoalId goal) {
  const auto after_crash = [](const auto& redo) {
    return redo.record.kind == RecordKind::COMMIT && redo.life > 0;
  };
  return reached_when<RecordReplayed>(after_crash)(system, goal) &&
         reached_when<StandbyReplayed>(after_crash)(system, goal);
}

const sim::Register<sim::Goal> durability_goals{
    {"commit-acknowledged", "A client was told of a commit", reached_by<CommitAcknowledged>()},
    {"commit-replayed", "A server replayed a commit after its crash", watch_replayed_commits},
    {"commit-after-recovery", "A commit was acknowledged after a crash",
     reached_when<CommitAcknowledged>(
         [](const CommitAcknowledged& commit) { return commit.life > 0; })},
    {"sector-lost", "A power loss took a write that was not synced",
     reached_when<UnsyncedLost>([](const UnsyncedLost& loss) { return !loss.directory_change; })},
    {"name-lost", "A power loss undid a change to pg_wal's directory",
     reached_when<UnsyncedLost>([](const UnsyncedLost& loss) { return loss.directory_change; })},
    {"record-broken", "Recovery kept the first part of a record whose rest was lost",
     reached_when<WalResumed>(
         [](const WalResumed& resumed) { return resumed.EndOfLog > resumed.redone; })},
};

}  // namespace
}  // namespace walsim::properties
