#include "model/standby/build_standby.hpp"

#include <fmt/core.h>

#include "model/primary/primary.hpp"
#include "model/replication/wakeup.hpp"
#include "model/standby/startup.hpp"
#include "model/standby/walreceiver.hpp"

namespace walsim::model {
namespace {

constexpr std::int64_t kMicrosecondsInMinute = 60'000'000;
constexpr sim::Timer kTimeToFailover{"the time until a failover", std::chrono::hours(1)};

const sim::Register<sim::SettingGroup> standby_settings{
    {"standby",
     {
         {"walrcv_flusher", "off", sim::flag(),
          "The standby flushes received WAL in a process of its own", sim::Role::patch},
         {"network_delay", "0", sim::time_in(1, 0, kMicrosecondsInMinute),
          "How long a message takes on the virtual clock; a search tries every delay anyway"},
         {"connection_drops", "0", sim::number(0, 1000),
          "Fault: how often the replication connection may drop"},
         {"promote", "never", sim::one_of({"never", "any-time", "caught-up"}),
          "When the standby is promoted; caught-up needs a scripted primary"},
         {"archive_mode", "off", sim::flag(),
          "Promotion renames the old timeline's last segment to .partial"},
         {"read_insertion_timeline", "on", sim::flag(),
          "Fix: during promotion, page callbacks go by the insertion timeline once it is set",
          sim::Role::patch},
         {"open_by_next_segno", "on", sim::flag(),
          "Fix: WalSndSegmentOpen looks for the switch point in the segment that it is opening",
          sim::Role::patch},
         {"retry_bad_page_header", "on", sim::flag(),
          "Fix: a standby retries a segment's bad first page, without going back a segment",
          sim::Role::patch},
         {"restream_unverified_record", "off", sim::flag(),
          "Repair: stream a record from its start, unless its first part is known to be flushed",
          sim::Role::patch},
         {"barrier_after_recovery", "off", sim::flag(),
          "Repair: a read barrier follows when RecoveryInProgress finds recovery over",
          sim::Role::patch},
     }}};

Promotion parse_promotion(const std::string& text) {
  if (text == "never") return Promotion::never;
  return text == "any-time" ? Promotion::any_time : Promotion::caught_up;
}

StandbyConfig standby_config(const sim::Settings& settings) {
  return {.promotion = parse_promotion(settings.text("promote")),
          .archive_mode = settings.flag("archive_mode"),
          .remote_apply = settings.text("synchronous_commit") == "remote_apply",
          .read_insertion_timeline = settings.flag("read_insertion_timeline"),
          .open_by_next_segno = settings.flag("open_by_next_segno"),
          .retry_bad_page_header = settings.flag("retry_bad_page_header"),
          .restream_unverified_record = settings.flag("restream_unverified_record"),
          .barrier_after_recovery = settings.flag("barrier_after_recovery")};
}

void add_standby_bounds(const Standby& standby, const sim::Settings& settings) {
  sim::System& system = standby.server.system;
  system.add_bound("the standby has no data pages, archive or restartpoints");
  system.add_bound(
      "the standby recycles no segment, so no old bytes follow the WAL that it has received");
  const Faults& faults = standby.server.config.faults;
  if (faults.short_io || faults.interrupts || faults.failed_opens) {
    system.add_bound(
        "of the I/O faults, the standby's startup process and walreceiver meet only short writes "
        "during recovery");
  }
  if (standby.config.promotion == Promotion::never) return;
  system.add_bound("a promoted standby has no WAL writer or checkpointer");
  if (settings.has("memory_model") && settings.text("memory_model") == "weak") {
    system.add_bound("a reader that finds recovery over never sees an old InsertTimeLineID");
  }
}

SIM_FUNCTION(void, pg_promote, Backend& me, Lsn end_of_wal) {
  Standby& standby = *me.server.standby;
  XLogRecoveryCtlData& XLogRecoveryCtl = standby.XLogRecoveryCtl;
  const bool any_time = standby.config.promotion == Promotion::any_time;
  const auto caught_up = [&] {
    return !any_time && XLogRecoveryCtl.lastReplayedEndRecPtr.get().lsn >= end_of_wal;
  };
  sim::atomic({.operation = "promote",
               .cell = &XLogRecoveryCtl.SharedPromoteIsTriggered,
               .ready = caught_up,
               .timer = any_time ? &kTimeToFailover : nullptr},
              [&] {
                XLogRecoveryCtl.SharedPromoteIsTriggered.set(true);
                standby.wrconn.lost_for_good.set(true);
              });
  sim::note("promote", [] { return "asks for the standby's promotion"; });
  WakeupRecovery(me);
}

}  // namespace

Server& build_standby(sim::System& system, const sim::Settings& settings, Size expected_files) {
  auto& server = system.make<Server>(system, Config(settings),
                                     InitialWal{.expected_files = expected_files}, "standby.");
  const Size drops = settings.count("connection_drops");
  Connection& connection =
      add_connection(system, std::chrono::microseconds(settings.number("network_delay")), drops);
  auto& standby = system.make<Standby>(server, standby_config(settings), connection);

  server.startupProc = &server.spawn("startup", [](Backend& me) { StandbyStartupMain(me); });
  standby.walreceiverProc = &server.spawn("walreceiver", [](Backend& me) { WalReceiverMain(me); });
  if (settings.flag("walrcv_flusher")) {
    standby.flusherProc = &server.spawn("flusher", [](Backend& me) { WalRcvFlusherMain(me); });
  }
  if (drops > 0) system.add_bound(fmt::format("the connection drops at most {} time(s)", drops));
  add_standby_bounds(standby, settings);
  return server;
}

void spawn_promoter(Server& standby, Lsn end_of_wal) {
  if (standby.standby->config.promotion == Promotion::never) return;
  standby.spawn("pg_ctl", [end_of_wal](Backend& me) { pg_promote(me, end_of_wal); });
}

PGPROC& spawn_when(Server& server, const std::string& name, const std::function<bool()>& may_start,
                   std::function<void(Backend&)> main) {
  return server.spawn(name, [may_start, main = std::move(main)](Backend& me) {
    if (may_start) sim::wait({.operation = "start", .ready = may_start, .idle = true});
    main(me);
  });
}

void spawn_cascading_walsenders(Server& standby, Size count, const std::string& kinds,
                                const std::function<bool()>& may_start) {
  for (Size i = 0; i < count; ++i) {
    const ReplicationKind kind = walsender_kind(kinds, i);
    PGPROC& proc = spawn_when(standby, numbered("walsender", i, count), may_start,
                              [kind](Backend& me) { WalSndLoop(me, kind, me.server.start_lsn); });
    InitWalSenderSlot(standby, proc, kind, static_cast<bool>(may_start));
  }
  if (count > 0) standby.system.add_bound("the standby's walsenders have scripted clients");
}

}  // namespace walsim::model
