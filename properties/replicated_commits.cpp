// What a standby owes the commits that its primary has acknowledged.
#include "properties/replicated_commits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "properties/goal.hpp"
#include "properties/inserted_wal.hpp"
#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

// What the standby's first timeline holds of a page; if `synced`, what no power loss can take.
Page page_on(const ServerView& standby, Lsn lsn, bool synced) {
  const Geometry& geometry = standby.config.geometry;
  return standby.page_in_file(geometry.XLogFileName(kFirstTimeLine, geometry.XLByteToSeg(lsn)), lsn,
                              synced);
}

// Judges the standby whenever a commit is acknowledged, and whenever it could lose one.
class ReplicatedCommits {
 public:
  ReplicatedCommits(ServerView& primary, ServerView& standby)
      : standby_(standby),
        log_(InsertedWal::of(primary.system)),
        mode_(*primary.sync_rep_mode),
        acknowledged_(primary.system, "ghost.replicated"),
        replayed_(primary.system, "ghost.ever replayed"),
        needed_from_(primary.system, "ghost.newest redo pointer", standby.start_lsn) {
    standby.track_unsynced();
    if (may_be_excused()) {
      leave_unjudged(
          primary.system, "ack-implies-durable",
          "a standby that has lost unsynced writes, as remote_write promises nothing then");
    }
    on<CommitAcknowledged>(primary, [this](const CommitAcknowledged& commit) {
      acknowledged_.set(std::max(acknowledged_.get(), commit.end));
      if (mode_ == SyncRepMode::WAIT_APPLY && replayed_.get() < commit.end) fail("replayed it");
      check(mode_ != SyncRepMode::WAIT_WRITE);
    });
    on<StandbyWalChanged>(standby, [this](const StandbyWalChanged& /*change*/) { check(false); });
    on<TimeLineEnded>(standby, [this](const TimeLineEnded& /*end*/) { check(false); });
    if (standby.has(BackendType::checkpointer) || may_be_promoted(standby)) watch_redo_pointers();
    if (mode_ != SyncRepMode::WAIT_APPLY && !standby.has(BackendType::checkpointer)) return;
    on<StandbyReplayed>(standby, [this](const StandbyReplayed& redo) {
      replayed_.set(std::max(replayed_.get(), redo.after.lsn));
    });
  }

 private:
  // A restartpoint may remove what lies before a replayed checkpoint, and so may the checkpoint
  // that ends a crash recovery.
  void watch_redo_pointers() {
    on<StandbyReplayed>(standby_, [this](const StandbyReplayed& redo) {
      const RecordKind kind = redo.record.kind;
      if (kind != RecordKind::CHECKPOINT_REDO && kind != RecordKind::CHECKPOINT_SHUTDOWN) return;
      if (!standby_.has(BackendType::checkpointer)) return;
      needed_from_.set(std::max(needed_from_.get(), redo.record.inserted_at));
    });
    if (!can_crash(standby_)) return;
    on<WalResumed>(standby_, [this](const WalResumed& resumed) {
      if (!excused() && resumed.redone < acknowledged_.get()) {
        fail("kept it: it writes WAL of its own from " + to_string(resumed.redone));
      }
      needed_from_.set(resumed.redone);
    });
  }

  void fail(const std::string& what) const {
    sim::fail("ack-implies-durable",
              fmt::format("the commit that ends at {} is acknowledged, but the standby has not {}",
                          to_string(acknowledged_.get()), what));
  }

  // remote_write promises only what the standby's page cache keeps.
  [[nodiscard]] bool may_be_excused() const {
    return mode_ == SyncRepMode::WAIT_WRITE && can_crash(standby_) &&
           standby_.crash_plan->loses_writes();
  }

  [[nodiscard]] bool excused() const { return may_be_excused() && standby_.crashes_so_far() > 0; }

  // The redo of a shutdown checkpoint allows a restartpoint before it counts as replayed.
  [[nodiscard]] Lsn needed_from() const {
    if (!standby_.has(BackendType::checkpointer)) return needed_from_.get();
    const XLogRecord* next = log_.first_record_from(std::max(replayed_.get(), standby_.start_lsn));
    const bool is_redo_point = next != nullptr && next->kind == RecordKind::CHECKPOINT_SHUTDOWN;
    return std::max(needed_from_.get(), is_redo_point ? next->inserted_at : Lsn{});
  }

  void check(bool synced) const {
    const Lsn end = acknowledged_.get();
    if (!end.valid() || excused()) return;
    if (const Lsn fork = standby_.history().switchpoint(); fork.valid()) {
      if (fork < end) fail("kept it: its new timeline begins at " + to_string(fork));
      return;
    }
    const Lsn from = needed_from();
    if (from >= end) return;
    for (Lsn at = from.page_start(); at < end; at = at.page_end()) {
      const Size length = log_.without_padding(at, std::min(end, at.page_end())) - at;
      if (length == 0) continue;
      Page held;
      Page wanted;
      held.copy_from(page_on(standby_, at, synced), 0, length);
      wanted.copy_from(log_.page(at), 0, length);
      if (held == wanted) continue;
      return fail(fmt::format("{} the WAL up to there: it has {}", synced ? "synced" : "got",
                              to_string(held)));
    }
  }

  const ServerView& standby_;
  const InsertedWal& log_;
  SyncRepMode mode_;
  sim::Cell<Lsn> acknowledged_;
  sim::Cell<Lsn> replayed_;
  sim::Cell<Lsn> needed_from_;
};

bool can_fail_over(const ServerView& server) {
  return has_real_primary(server) && may_be_promoted(server);
}

// The old primary may go on acknowledging after the fork. A commit whose wait was cancelled has
// succeeded too, as far as its client and every other session can see.
void watch_failover(ServerView& server) {
  if (!can_fail_over(server)) return;
  auto& acknowledged = ghost<Lsn>(server, "owed by a failover");
  auto& fork = ghost<Lsn>(server, "fork");
  const auto require_commits = [&] {
    if (!fork.get().valid() || fork.get() >= acknowledged.get()) return;
    sim::fail("failover-keeps-commits",
              fmt::format("the commit that ends at {} is acknowledged, but the promoted standby's "
                          "timeline begins at {}",
                          to_string(acknowledged.get()), to_string(fork.get())));
  };
  const auto owe = [&, require_commits](const auto& commit) {
    acknowledged.set(std::max(acknowledged.get(), commit.end));
    require_commits();
  };
  const auto fork_at = [&, require_commits](Lsn end) {
    if (!fork.get().valid()) fork.set(end);
    require_commits();
  };
  on<CommitAcknowledged>(first_server(server.system), owe);
  on<CommitWaitCancelled>(first_server(server.system), owe);
  on<TimeLineEnded>(server, [fork_at](const TimeLineEnded& end) { fork_at(end.EndOfLog); });
  on<WalResumed>(server, [fork_at](const WalResumed& resumed) { fork_at(resumed.redone); });
}

void watch_released_waiters(ServerView& server) {
  on<SyncRepWaiterReleased>(server, [](const SyncRepWaiterReleased& event) {
    if (event.detached) return;
    sim::fail("released-waiter-is-off-queue",
              event.process.name +
                  " has stopped waiting while still on SyncRepQueue: failed "
                  "Assert(\"dlist_node_is_detached(&MyProc->syncRepLinks)\")");
  });
}

const sim::Register<sim::Property> replicated_commit_properties{
    property_about({has_real_primary, can_fail_over, "the standby is never promoted"},
                   "failover-keeps-commits",
                   "A promoted standby has every commit that its primary acknowledged",
                   watch_failover),
    property_about(
        {has_real_primary, waits_for_standby, "no commit waits for the standby"},
        "released-waiter-is-off-queue",
        "A backend that stops waiting for a synchronous standby is no longer on the queue",
        watch_released_waiters),
};

const sim::Register<sim::Goal> replicated_commit_goals{
    {"sync-wait-cancelled", "A client cancelled its commit's wait for the standby",
     reached_by<CommitWaitCancelled>()},
};

}  // namespace

void watch_replicated_commits(ServerView& standby) {
  ServerView& primary = first_server(standby.system);
  if (waits_for_standby(primary)) {
    primary.system.make<ReplicatedCommits>(primary, standby);
    return;
  }
  leave_unjudged(primary.system, "ack-implies-durable",
                 "a standby for which no commit waits, so a failover can lose one: see "
                 "failover-keeps-commits");
}

}  // namespace walsim::properties
