// A standby must get somewhere, not merely avoid going wrong.
#include <fmt/core.h>

#include <algorithm>

#include "properties/inserted_wal.hpp"
#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

constexpr std::string_view kCatchesUp = "standby-catches-up";

// All is at rest, and the primary has nothing left to send or to tell.
void require_replay(const ServerView& standby, const InsertedWal& log, Lsn primary_flush) {
  if (!standby.is_streaming()) return;
  const XLogRecord* flushed = log.last_record_before(primary_flush);
  const Lsn replayed = standby.replayed().lsn;
  if (flushed == nullptr || flushed->inserted_at < replayed) return;
  sim::fail(kCatchesUp,
            fmt::format("the primary has flushed the {} and has nothing more to send, but the "
                        "standby's replay stays at {}",
                        to_string(*flushed), to_string(replayed)));
}

// The standby's latest requests, if the primary has served none of them.
struct Refusals {
  Lsn lsn;
  bool removed = false;  // else `lsn` was ahead of the flush position
  std::uint8_t count = 0;

  bool operator==(const Refusals&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(lsn, removed, count); }
};

// A standby asks in turn for a record's start and for its rest, so one refusal proves nothing.
constexpr std::uint8_t kRefusalsForGood = 2;

// All is at rest, and the standby is going to ask again.
void require_an_answer(const ServerView& primary, const Refusals& refusals) {
  if (refusals.count == 0) return;
  if (refusals.removed) {
    if (refusals.count < kRefusalsForGood) return;
    return sim::fail(kCatchesUp, fmt::format("the standby is refused for ever: it has a slot, but "
                                             "the primary no longer has the WAL at {}",
                                             to_string(refusals.lsn)));
  }
  // WAL that is inserted will be flushed. Beyond it, the standby has WAL that the primary has lost.
  const Lsn end = primary.position(Position::reserved);
  if (refusals.lsn <= end) return;
  sim::fail(kCatchesUp, fmt::format("the standby is refused for ever: it asks for the WAL from {}, "
                                    "but the primary's ends at {}",
                                    to_string(refusals.lsn), to_string(end)));
}

void watch_refused_requests(const ServerView& primary, const ServerView& standby) {
  auto& refusals = ghost<Refusals>(standby, "refusals");
  on<ErrorRaised>(primary, [&](const ErrorRaised& raised) {
    if (&raised.process != standby.standby_role->walsender) return;
    if (primary.in_recovery()) return;  // it may yet get that WAL itself
    const bool removed =
        raised.error.cause == Cause::unreadable_wal && standby.standby_role->walsender->has_slot;
    if (!removed && raised.error.cause != Cause::unflushed_wal) return;
    const auto count = std::min<std::uint8_t>(refusals.get().count + 1, kRefusalsForGood);
    refusals.set({raised.error.lsn, removed, count});
  });
  const auto forget = [&](const auto& event) {
    if (&event.process == standby.standby_role->walsender && refusals.get().count > 0)
      refusals.set({});
  };
  on<WalSent>(primary, forget);
  on<WalSenderCaughtUp>(primary, forget);
  on<StartupAwaitsRetry>(standby, [&](const StartupAwaitsRetry& /*wait*/) {
    require_an_answer(primary, refusals.get());
  });
}

void watch_primary(ServerView& primary, const ServerView& standby) {
  const InsertedWal& log = InsertedWal::of(primary.system);
  on<WalSenderAsleep>(primary, [&](const WalSenderAsleep& sleeper) {
    // A walsender that has missed a wakeup is judged once its timeout has made up for that.
    if (&sleeper.process != standby.standby_role->walsender || has_news(sleeper)) return;
    require_replay(
        standby, log,
        primary.in_recovery() ? primary.replayed().lsn : primary.position(Position::flushed));
  });
  watch_refused_requests(primary, standby);

  if (!standby.standby_role->walsender->has_slot &&
      (primary.has(BackendType::checkpointer) || can_crash(primary))) {
    leave_unjudged(primary.system, kCatchesUp,
                   "a standby without a slot whose WAL a checkpoint has removed");
  }
  if (can_crash(primary) && !primary.crash_plan->resume) {
    leave_unjudged(primary.system, kCatchesUp, "what follows the primary's crash");
  }
}

void watch_standby(const ServerView& standby) {
  on<StreamedWalInvalid>(standby, [](const StreamedWalInvalid& invalid) {
    sim::fail(kCatchesUp, "the standby cannot use the WAL that it was sent: " + invalid.message);
  });
  if (may_be_promoted(standby)) {
    leave_unjudged(standby.system, kCatchesUp, "a standby that has been asked to promote");
  }
  if (ServerView* sender = standby.standby_role->primary) return watch_primary(*sender, standby);
  const InsertedWal& log = InsertedWal::of(standby.system);
  standby.system.on<ScriptAwaitsRequest>(
      [&](const ScriptAwaitsRequest& wait) { require_replay(standby, log, wait.end); });
}

bool watch_catching_up(sim::System& system) {
  for (const ServerView* standby : standbys_of(system)) watch_standby(*standby);
  return !standbys_of(system).empty();
}

const sim::Register<sim::Property> catching_up_properties{
    {std::string(kCatchesUp),
     "A standby is served, can use what it is sent, and in the end replays all flushed WAL",
     watch_catching_up},
};

}  // namespace
}  // namespace walsim::properties
