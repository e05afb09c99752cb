// A standby's WAL is one history with its primary's.
#include "properties/standby.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "properties/inserted_wal.hpp"
#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

constexpr std::string_view kPrefix = "standby-is-prefix-of-primary";

// Once promotion is asked for, the standby may go on with WAL that the primary has lost. It must
// still be one history: each record follows the very record that it was inserted after.
class ReplayedHistory {
 public:
  ReplayedHistory(ServerView& primary, ServerView& standby, std::string_view property)
      : property_(property),
        primary_(primary),
        standby_(standby),
        log_(InsertedWal::of(primary.system)),
        newest_(primary.system, cell_name("newest replayed"), standby.initial_records.back()),
        links_(primary.system, cell_name("predecessors")),
        sent_unflushed_(primary.system, cell_name("sent unflushed")) {
    sim::System& system = primary.system;
    system.on<WalSent>([this](const WalSent& sent) { note_send(sent); });
    on<StandbyReplayed>(standby, [this](const StandbyReplayed& redo) {
      // A timeline of its own is none of the primary's.
      if (!has_real_primary(standby_) || redo.after.tli == kFirstTimeLine) replay(redo.record);
    });

    if (!may_be_promoted(standby) || &primary == &standby) return;
    keeps_links_ = true;
    system.on<RecordReserved>([this, &primary](const RecordReserved& reserved) {
      if (&reserved.server != &primary) return;
      links_.edit().emplace_back(*log_.record_at(reserved.record.xl_prev), reserved.record);
    });
  }

  // The primary must also keep what has been replayed.
  void watch_recoveries() {
    on<WalResumed>(primary_, [this](const WalResumed& resumed) {
      if (!promoting()) check_kept(resumed.redone);
    });
  }

 private:
  [[nodiscard]] std::string cell_name(std::string_view what) const {
    return fmt::format("ghost.{}{}{}", standby_.prefix, what,
                       property_ == kPrefix ? "" : " in order");
  }
  [[nodiscard]] bool promoting() const { return keeps_links_ && standby_.promotion_requested(); }

  [[nodiscard]] bool is_kept(const XLogRecord& record) const {
    const XLogRecord* kept = log_.record_at(record.inserted_at);
    return kept != nullptr && *kept == record;
  }

  // Only to say why a standby has diverged, which takes a crash.
  void note_send(const WalSent& sent) {
    if (&sent.server != &primary_ || !can_crash(primary_)) return;
    if (sent.life == 0 && sent.end > primary_.position(Position::flushed)) {
      sent_unflushed_.set(true);
    }
  }

  void diverge(const std::string& how) const {
    sim::fail(property_, fmt::format("the standby has diverged: {}{}", how,
                                     sent_unflushed_.get() ? "; WAL had been sent unflushed" : ""));
  }

  void replay(const XLogRecord& record) {
    const XLogRecord previous = newest_.get();
    const bool again = record.inserted_at <= previous.inserted_at;  // after a restart
    if (!again) newest_.set(record);
    if (promoting()) {
      const auto& links = links_.get();
      const auto explains = [&](const auto& link) {
        return link.second == record && (again || link.first == previous);
      };
      if (std::ranges::any_of(links, explains)) return;
      sim::fail(property_,
                fmt::format("the standby splices two histories: it replays the {} after a "
                            "{} that it never followed on the primary",
                            to_string(record), to_string(previous)));
    } else if (!is_kept(record)) {
      diverge(fmt::format("it replays the {}, which the primary has lost", to_string(record)));
    } else if (!again && record.xl_prev != previous.inserted_at) {
      sim::fail(property_, "the standby skips the record at " + to_string(record.xl_prev));
    }
  }

  void check_kept(Lsn end) const {
    if (is_kept(newest_.get())) return;
    diverge(fmt::format("it has replayed the {}, but after crash {} the primary's WAL ends at {}",
                        to_string(newest_.get()), primary_.crashes_so_far(), to_string(end)));
  }

  std::string_view property_;
  const ServerView& primary_;
  const ServerView& standby_;
  const InsertedWal& log_;
  bool keeps_links_ = false;
  sim::Cell<XLogRecord> newest_;
  sim::Cell<std::vector<std::pair<XLogRecord, XLogRecord>>> links_;
  sim::Cell<bool> sent_unflushed_;
};

bool watch_replayed_history(sim::System& system) {
  for (ServerView* standby : standbys_of(system)) {
    system.make<ReplayedHistory>(first_server(system), *standby, kPrefix).watch_recoveries();
  }
  return !standbys_of(system).empty();
}

// Two servers that write on one timeline give the same names and LSNs to different WAL.
void watch_timelines(ServerView& server) {
  if (!is_standby(server)) return;
  on<WalResumed>(server, [&server](const WalResumed& resumed) {
    if (!server.standby_role->script_history.tliInHistory(resumed.tli)) return;
    sim::fail("one-writer-per-timeline",
              fmt::format("the former standby writes WAL from {} on timeline {}, which is its "
                          "primary's",
                          to_string(resumed.EndOfLog), to_string(resumed.tli)));
  });
}

const sim::Register<sim::Property> standby_properties{
    {std::string(kPrefix), "What a standby has replayed is a prefix of what the primary keeps",
     watch_replayed_history},
    property_about({is_standby, may_be_promoted, "the standby is never promoted"},
                   "one-writer-per-timeline",
                   "A former standby writes WAL only on a timeline of its own", watch_timelines),
};

}  // namespace

void watch_standby_replay(ServerView& standby, std::string_view property) {
  standby.system.make<ReplayedHistory>(first_server(standby.system), standby, property);
}

}  // namespace walsim::properties
