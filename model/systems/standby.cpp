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
         {"standby_crashes", "0", sim::number(0, 100),
          "Fault: how often the standby may crash, in the way that crash_kind says",
          sim::Role::fault},
         {"standbys", "1", sim::number(1, 2), "A second standby streams from the first"},
         {"recycled_segments", "0", sim::number(0, 1000),
          "A standby's segment files, from its first on, that hold old WAL from the start"},
         {"old_word", "538976288", sim::number(0, UINT32_MAX),
          "What any four bytes of that old WAL read as; the default is four blanks"},
         {"standby_replies", "needed", sim::one_of({"needed", "all"}),
          "PostgreSQL sends all: also those about replay that no commit waits for, and periodic "
          "ones"},
     }}};

// Each page lies inside one long record, and has an address from before the log began.
void add_recycled_segments(Server& standby, Size count, Size old_word) {
  const Geometry& geometry = standby.config.geometry;
  const XLogRecord old_record{.xl_tot_len = static_cast<std::uint32_t>(old_word)};
  const Lsn first_page = standby.start_lsn.page_start();
  standby.pg_wal.expect_more_files(count);
  for (Size i = 0; i < count; ++i) {
    WalDirectory::Contents file;
    for (Lsn at; at.value < geometry.wal_segment_size; at += XLOG_BLCKSZ) {
      Page& page = file.edit_block(at.page_number());
      page = Page::initialized(geometry, at, kFirstTimeLine);
      const Size header = page.header.size();
      page.write(make_piece(old_record, SizeOfXLogRecord, XLOG_BLCKSZ - header, header));
    }
    const WalFileName name =
        geometry.XLogFileName(kFirstTimeLine, geometry.XLByteToSeg(first_page) + i);
    if (i == 0) {
      file.edit_block(0).copy_from(standby.page_in_file(name, first_page, false), 0,
                                   standby.start_lsn.page_offset());
    }
    standby.pg_wal.add(name).set(std::move(file));
  }
}

void add_standby_bounds(const Server& standby, const sim::Settings& settings) {
  sim::System& system = standby.system;
  system.add_bound("a standby has no data pages or archive, and does not read ahead");
  if (const Size count = settings.count("recycled_segments"); count > 0) {
    system.add_bound(fmt::format("a standby's first {} segment(s) hold old bytes that read as {}",
                                 count, settings.count("old_word")));
  } else {
    system.add_bound("a standby starts with no old bytes behind its WAL (recycled_segments=0)");
  }
  if (standby.standby->has_bare_records) {
    system.add_bound("as a record has only 24 bytes, a standby needs no WAL beyond its header");
  }
  const Faults& faults = standby.config.faults;
  if (faults.short_io || faults.interrupts || faults.failed_opens) {
    system.add_bound(
        "of the I/O faults, the standby's startup process and walreceiver meet only short writes "
        "during recovery");
  }
  if (standby.standby_role->may_be_promoted)
    system.add_bound("a promoted standby has no WAL writer");
}

// Whether some workload has a record that is nothing but its header.
bool has_bare_records(const sim::Settings& settings) {
  const auto in = [&](const char* name) {
    if (!settings.has(name) || settings.text(name) == "same") return false;
    return std::ranges::count(all_operations(settings.text(name)), SizeOfXLogRecord,
                              &Operation::bytes) > 0;
  };
  return in("workload") || in("workload_after_crash") || in("workload_after_promotion");
}

// Each promotion adds a timeline, and one that a crash interrupts may be asked for again.
TimeLine last_timeline(const sim::Settings& settings) {
  Size promotions =
      settings.has("upstream_promotion") && settings.flag("upstream_promotion") ? 1 : 0;
  if (settings.text("promote") != "never") promotions += 1 + settings.count("standby_crashes");
  return {static_cast<std::uint32_t>(1 + std::max<Size>(promotions, 1))};
}

SIM_FUNCTION(void, pg_promote, Backend& me, bool any_time, Lsn end_of_wal) {
  Standby& standby = *me.server.standby;
  XLogRecoveryCtlData& XLogRecoveryCtl = standby.XLogRecoveryCtl;
  const auto caught_up = [&] {
    return !any_time && (me.server.replayed().lsn >= end_of_wal || !me.server.in_recovery());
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

// Stands for each walreceiver that the postmaster launches, one after another.
void launch_walreceivers(Backend& me) {
  for (;;) {
    sim::at("stopped");
    WalReceiverMain(me);
    WakeupRecovery(me);
  }
}

Server& build_node(sim::System& system, const sim::Settings& settings, Size expected_files,
                   bool is_first) {
  const std::string prefix = is_first ? "standby." : "standby2.";
  Server& server = make_server(system, settings, {.expected_files = expected_files}, prefix);
  Connection& connection = add_connection(
      system, is_first ? "" : prefix, std::chrono::microseconds(settings.number("network_delay")),
      settings.count("connection_drops"));
  auto& standby = system.make<Standby>(
      server, connection,
      StandbyRole{is_first && settings.text("promote") != "never", last_timeline(settings)});
  standby.archive_mode = settings.flag("archive_mode");
  standby.remote_apply = is_first && settings.text("synchronous_commit") == "remote_apply";
  standby.all_replies = settings.text("standby_replies") == "all";
  standby.has_bare_records = has_bare_records(settings);
  add_recycled_segments(server, settings.count("recycled_segments"), settings.count("old_word"));

  server.startupProc = &server.spawn(
      "startup", [](Backend& me) { StartupProcessMain(me); }, BackendType::startup);
  standby.walreceiverProc = &server.spawn("walreceiver", launch_walreceivers);
  add_standby_bounds(server, settings);
  return server;
}

// The timeline that it replays, until it has been promoted.
TimeLineHistory history_as_told(const Server& server) {
  const TimeLine tli = server.in_recovery() ? server.replayed().tli : server.promoted_to();
  return tli == kFirstTimeLine ? TimeLineHistory{} : server.standby->history_file(tli).get();
}

}  // namespace

Server& build_standby(sim::System& system, const sim::Settings& settings, Size expected_files) {
  return build_node(system, settings, expected_files, true);
}

PGPROC& spawn_walsender_for(Server& sender, Server& standby) {
  Connection& connection = standby.standby->wrconn;
  const std::string name = "walsender." + standby.prefix.substr(0, standby.prefix.size() - 1);
  PGPROC& walsender =
      sender.spawn(name, [&connection](Backend& me) { serve_client(me, connection); });
  InitWalSenderSlot(sender, walsender, ReplicationKind::physical);
  walsender.on_demand = true;
  standby.standby_role->primary = &sender;
  standby.standby_role->walsender = &walsender;
  return walsender;
}

Server* add_second_standby(Server& first, const sim::Settings& settings, Size expected_files) {
  if (settings.count("standbys") == 1) return nullptr;
  Server& second = build_node(first.system, settings, expected_files, false);
  spawn_walsender_for(first, second);
  Connection& connection = second.standby->wrconn;
  connection.ignores_replies = !second.standby->all_replies;
  if (first.standby_role->may_be_promoted || first.standby->wrconn.sender_history) {
    connection.sender_history = [&first] { return history_as_told(first); };
  }
  close_on_crash(first, connection);
  first.system.add_bound("the second standby has no slot, and never crashes or is promoted");
  return &second;
}

void spawn_promoter(Server& standby, const sim::Settings& settings, Lsn end_of_wal) {
  if (!standby.standby_role->may_be_promoted) return;
  const bool any_time = settings.text("promote") == "any-time";
  standby.spawn("pg_ctl", [=](Backend& me) { pg_promote(me, any_time, end_of_wal); });
}

std::function<void(Backend&)> start_when(const std::function<bool()>& may_start,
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
    const auto main =
        start_when(may_start, [kind](Backend& me) { serve_scripted_client(me, kind); });
    PGPROC& proc = standby.spawn(numbered("walsender", i, count), main);
    InitWalSenderSlot(standby, proc, kind);
    proc.on_demand = static_cast<bool>(may_start);
  }
  if (count > 0) standby.system.add_bound("the standby's walsenders have scripted clients");
}

}  // namespace walsim::model
