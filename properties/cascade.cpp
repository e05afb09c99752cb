// What replay owes a standby's walsenders, and what must happen for verdicts on standbys to count.
#include <fmt/core.h>

#include <algorithm>
#include "model/ipc/events.hpp"
#include "model/replication/wakeup.hpp"
#include "model/replication/walsender.hpp"
#include "model/standby/events.hpp"
#include "properties/goal.hpp"
#include "properties/subject.hpp"

namespace walsim::properties {
namespace {

using namespace model;

bool is_physical_walsender(const Server& server, const PGPROC& proc) {
  for (const WalSnd& walsnd : server.WalSndCtl.walsnds) {
    if (walsnd.proc == &proc) return walsnd.kind == ReplicationKind::physical;
  }
  return false;
}

bool cascades_physically(const Server& server) {
  return is_standby(server) &&
         std::ranges::count(server.WalSndCtl.walsnds, ReplicationKind::physical, &WalSnd::kind) > 0;
}

// Every record is news to a logical walsender. A physical one could send it once it was received.
void watch_needless_wakeups(Server& server) {
  if (!is_standby(server)) return;
  sim::System& system = server.system;
  auto& no_news = system.make<sim::Cell<bool>>(system, "ghost.no news for physical walsenders");

  system.on<StandbyReplayed>([&](const StandbyReplayed& redo) {
    const TimedPosition received = usable_wal(server);
    no_news.set(redo.before.tli == redo.after.tli && received.tli == redo.after.tli &&
                received.lsn >= redo.after.lsn);
  });
  system.on<TimeLineEnded>([&](const TimeLineEnded& /*end*/) { no_news.set(false); });
  system.on<WakeupSent>([&](const WakeupSent& wakeup) {
    if (&wakeup.backend.proc != server.startupProc) return;
    if (!is_physical_walsender(server, wakeup.target) || !no_news.get()) return;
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
  const Standby* standby = want.backend.server.standby;
  if (standby == nullptr) return false;
  const Lsn switchpoint = standby->history_file.get().switchpoint;
  const Geometry& geometry = want.backend.geometry;
  return standby->XLogRecoveryCtl.recovery_done.get() &&
         geometry.XLByteToSeg(want.start) < geometry.XLByteToSeg(switchpoint);
}

bool reads_new_timeline(const WalWanted& want) {
  const Standby* standby = want.backend.server.standby;
  if (standby == nullptr) return false;
  const Lsn switchpoint = standby->history_file.get().switchpoint;
  return switchpoint.valid() && want.start + want.count > switchpoint;
}

const sim::Register<sim::Goal> cascade_goals{
    {"standby-replayed-commit", "A standby replayed a commit",
     reached_when<StandbyReplayed>(
         [](const StandbyReplayed& redo) { return redo.record.kind == RecordKind::COMMIT; })},
    {"standby-followed-recovery", "A standby replayed what its primary wrote after a crash",
     reached_when<StandbyReplayed>(
         [](const StandbyReplayed& redo) { return redo.record.payload > 0; })},
    {"standby-switched-timeline", "A standby replayed a switch of timelines",
     reached_when<StandbyReplayed>(
         [](const StandbyReplayed& redo) { return redo.before.tli != redo.after.tli; })},
    {"old-timeline-read", "After a promotion, a reader wanted a segment of the old timeline",
     reached_when<WalWanted>(reads_old_timeline)},
    {"new-timeline-read", "A reader on a standby wanted WAL from beyond a switch point",
     reached_when<WalWanted>(reads_new_timeline)},
};

}  // namespace
}  // namespace walsim::properties
