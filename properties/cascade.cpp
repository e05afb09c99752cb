// What replay owes a standby's walsenders, and what must happen for verdicts on standbys to count.
#include <fmt/core.h>

#include "properties/goal.hpp"
#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

bool cascades_physically(const ServerView& server) {
  return is_standby(server) && server.has(BackendType::physical_sender);
}

// Every record is news to a logical walsender. A physical one could send it once it was received.
void watch_needless_wakeups(ServerView& server) {
  if (!is_standby(server)) return;
  auto& no_news = ghost<bool>(server, "no news for physical walsenders");

  on<StandbyReplayed>(server, [&](const StandbyReplayed& redo) {
    const TimedPosition received = usable_wal(server);
    no_news.set(redo.before.tli == redo.after.tli && received.tli == redo.after.tli &&
                received.lsn >= redo.after.lsn);
  });
  on<TimeLineEnded>(server, [&](const TimeLineEnded& /*end*/) { no_news.set(false); });
  on<WakeupSent>(server, [&](const WakeupSent& wakeup) {
    if (wakeup.process.type != BackendType::startup) return;
    if (wakeup.target.type != BackendType::physical_sender || !no_news.get()) return;
    sim::fail("no-needless-wakeup",
              fmt::format("replay wakes {} for nothing: it is physical, and could send that record "
                          "as soon as it was received",
                          wakeup.target.name));
  });
}

const sim::Register<sim::Property> cascade_properties{
    property_about({is_standby, cascades_physically, "the standby has no physical walsender"},
                   "no-needless-wakeup",
                   "Replaying a record wakes no walsender for which it changes nothing",
                   watch_needless_wakeups),
};

bool reads_old_timeline(const WalWanted& want) {
  const Geometry& geometry = want.server.config.geometry;
  return geometry.XLByteToSeg(want.start) <
             geometry.XLByteToSeg(want.server.history().switchpoint()) &&
         !want.server.in_recovery();
}

bool reads_new_timeline(const WalWanted& want) {
  const Lsn switchpoint = want.server.history().switchpoint();
  return switchpoint.valid() && want.start + want.count > switchpoint;
}

const sim::Register<sim::Goal> cascade_goals{
    {"standby-replayed-commit", "A standby replayed a commit",
     reached_when<StandbyReplayed>(
         [](const StandbyReplayed& redo) { return redo.record.kind == RecordKind::COMMIT; })},
    {"standby-followed-recovery", "A standby replayed what its primary wrote after a crash",
     reached_when<StandbyReplayed>([](const StandbyReplayed& redo) {
       return redo.record.kind != RecordKind::END_OF_RECOVERY && redo.record.payload > 0;
     })},
    {"standby-switched-timeline", "A standby replayed a switch of timelines",
     reached_when<StandbyReplayed>(
         [](const StandbyReplayed& redo) { return redo.before.tli != redo.after.tli; })},
    {"standby-promoted", "A standby began a timeline of its own", reached_by<TimeLineEnded>()},
    {"third-timeline-begun", "A standby that knew of a second timeline began a third",
     reached_when<WalResumed>(
         [](const WalResumed& resumed) { return resumed.tli > kSecondTimeLine; })},
    {"restartpoint-removed-segment", "A standby in recovery recycled or unlinked a segment",
     reached_when<SegmentRemoved>([](const SegmentRemoved& removal) {
       return removal.process.type == BackendType::checkpointer && removal.server.in_recovery();
     })},
    {"old-timeline-read", "After a promotion, a reader wanted a segment of the old timeline",
     reached_when<WalWanted>(reads_old_timeline)},
    {"new-timeline-read", "A reader on a standby wanted WAL from beyond a switch point",
     reached_when<WalWanted>(reads_new_timeline)},
};

}  // namespace
}  // namespace walsim::properties
