#include "model/systems/standby.hpp"

#include "model/systems/sessions.hpp"

namespace walsim::model {
namespace {

constexpr std::int64_t kMicrosecondsInMinute = 60'000'000;
constexpr sim::Timer kTimeToFailover{"the time until a failover", std::chrono::hours(1)};

const sim::Register<sim::SettingGroup> standby_settings{
    {"standby",
     {
         {"network_delay", "0", sim::time_in(1, 0, kMicrosecondsInMinute),
          "How long a message takes on the virtual clock; a search tries every delay anyway"},
         {"connection_drops", "0", sim::number(0, 1000),
          "Fault: how often the replication connection may drop", sim::Role::fault},
         {"promote", "never", sim::one_of({"never", "any-time", "caught-up"}),
          "When the standby is promoted; caught-up needs a scripted primary"},
         {"archive_mode", "off", sim::flag(),
          "Promotion renames the old timeline's last segment to .partial"},
     }}};

void add_standby_bounds(const Server& standby, const sim::Settings& settings) {
  sim::System& system = standby.system;
  system.add_bound("the standby has no data pages, archive or restartpoints");
  system.add_bound(
      "the standby recycles no segment, so no old bytes follow the WAL that it has received");
  const Faults& faults = standby.config.faults;
  if (faults.short_io || faults.interrupts || faults.failed_opens) {
    system.add_bound(
        "of the I/O faults, the standby's startup process and walreceiver meet only short writes "
        "during recovery");
  }
  if (!standby.standby_role->may_be_promoted) return;
  system.add_bound("a promoted standby has no WAL writer or checkpointer");
  if (settings.has("memory_model") && settings.text("memory_model") == "weak") {
    system.add_bound("a reader that finds recovery over never sees an old InsertTimeLineID");
  }
}

SIM_FUNCTION(void, pg_promote, Backend& me, bool any_time, Lsn end_of_wal) {
  Standby& standby = *me.server.standby;
  XLogRecoveryCtlData& XLogRecoveryCtl = standby.XLogRecoveryCtl;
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

// A timeout may come at any step, and need not come at all before the system counts as at rest.
void drop_now_and_then(Connection& connection, Size drops) {
  const sim::Timer uptime{"a network failure", std::chrono::seconds(1)};
  const auto never = [] { return false; };
  for (Size done = 0; done < drops; ++done) {
    sim::at("up", done);
    sim::atomic({.operation = "drop", .cell = &connection.state, .ready = never, .timer = &uptime},
                [&] { connection.close(); });
    sim::note("drop", [] { return "drops the connection, and any message under way"; });
  }
}

// With the processes that delay its messages and drop it up to `drops` times.
Connection& add_connection(sim::System& system, sim::Duration delay, Size drops) {
  auto& connection = system.make<Connection>(system, delay);
  if (delay.count() > 0) {
    system.spawn("network.to_standby", [&connection] { connection.to_standby.carry(); });
    system.spawn("network.to_primary", [&connection] { connection.to_primary.carry(); });
  }
  if (drops > 0) {
    system.spawn("network", [&connection, drops] { drop_now_and_then(connection, drops); });
  }
  return connection;
}

// Stands for each walreceiver that the postmaster launches, one after another.
void launch_walreceivers(Backend& me) {
  for (;;) {
    sim::at("stopped");
    WalReceiverMain(me);
    WakeupRecovery(me);
  }
}

}  // namespace

Server& build_standby(sim::System& system, const sim::Settings& settings, Size expected_files) {
  Server& server = make_server(system, settings, {.expected_files = expected_files}, "standby.");
  const Size drops = settings.count("connection_drops");
  Connection& connection =
      add_connection(system, std::chrono::microseconds(settings.number("network_delay")), drops);
  auto& standby = system.make<Standby>(server, connection);
  standby.archive_mode = settings.flag("archive_mode");
  standby.remote_apply = settings.text("synchronous_commit") == "remote_apply";
  server.standby_role->may_be_promoted = settings.text("promote") != "never";

  server.startupProc = &server.spawn(
      "startup", [](Backend& me) { StartupProcessMain(me); }, BackendType::startup);
  standby.walreceiverProc = &server.spawn("walreceiver", launch_walreceivers);

  if (drops > 0) system.add_bound(fmt::format("the connection drops at most {} time(s)", drops));
  add_standby_bounds(server, settings);
  return server;
}

void spawn_promoter(Server& standby, const sim::Settings& settings, Lsn end_of_wal) {
  if (!standby.standby_role->may_be_promoted) return;
  const bool any_time = settings.text("promote") == "any-time";
  standby.spawn("pg_ctl", [=](Backend& me) { pg_promote(me, any_time, end_of_wal); });
}

std::function<void(Backend&)> once(const std::function<bool()>& may_start,
                                   std::function<void(Backend&)> main) {
  return [may_start, main = std::move(main)](Backend& me) {
    if (may_start) sim::wait({.operation = "start", .ready = may_start, .idle = true});
    main(me);
  };
}

void spawn_cascading_walsenders(Server& standby, Size count, const std::string& kinds,
                                const std::function<bool()>& may_start) {
  for (Size i = 0; i < count; ++i) {
    const ReplicationKind kind = walsender_kind(kinds, i);
    const auto main = once(may_start, [kind](Backend& me) { serve_scripted_client(me, kind); });
    PGPROC& proc = standby.spawn(numbered("walsender", i, count), main);
    InitWalSenderSlot(standby, proc, kind);
    proc.on_demand = static_cast<bool>(may_start);
  }
  if (count > 0) standby.system.add_bound("the standby's walsenders have scripted clients");
}

}  // namespace walsim::model
