#include "model/systems/primary.hpp"

#include <map>

#include "model/systems/sessions.hpp"
#include "model/systems/waiters.hpp"
#include "sim/config/experiment.hpp"
#include "sim/process/alike.hpp"

namespace walsim::model {
namespace {

const sim::Register<sim::SettingGroup> primary_settings{
    {"primary",
     {
         {"inserters", "1", sim::number(1, kMostProcesses), "Backends that share the workload"},
         {"workload", "commit:100", workload_type(),
          "Operations, dealt to the inserters in turn; or a list for each, between bars"},
         {"wal_writer", "on", sim::flag(), "Whether the WAL writer runs"},
         {"walsenders", "1", sim::number(0, kMostProcesses), "Walsenders"},
         {"sender", "logical", sim::one_of({"physical", "logical", "mixed"}),
          "Their kind; mixed alternates, starting with logical"},
         {"readers", "0", sim::number(0, kMostProcesses),
          "Backends that follow the WAL through read_local_xlog_page"},
         {"reader_slots", "on", sim::flag(),
          "Those readers hold a restart position; off is like pg_walinspect"},
         {"logical_walsender_slots", "on", sim::flag(),
          "Fault: off takes a logical walsender's slot away, so that a checkpoint can overtake it",
          sim::Role::fault},
         {"checkpoints", "0", sim::number(0, 100000),
          "Checkpoints to make; with 0 there is no checkpointer"},
         {"checkpoint_after", "0", sim::size_in(XLOG_BLCKSZ, 0, std::int64_t{1} << 30U),
          "WAL to be flushed before each checkpoint may begin"},
         {"running_xacts", "0", sim::number(0, 100000),
          "Records of running transactions that a background writer logs, each at any time"},
         {"shutdown", "never", sim::one_of({"never", "smart", "fast"}),
          "How the primary is stopped, at any step"},
     }}};

Size most_files(const Config& config, const std::vector<Operations>& workload, Size checkpoints) {
  Size bytes = 0;
  Size switches = 0;
  for (const Operations& list : workload) {
    for (const Operation& operation : list) {
      bytes += MAXALIGN(operation.bytes);
      if (operation.action == Action::switch_segment) ++switches;
    }
  }
  // Headers take less than a hundredth. A checkpoint can add a segment by its records, one by
  // preallocating, and one by making a writer lose the race for that.
  const Size filled = (bytes + bytes / 100) / config.geometry.wal_segment_size;
  return 2 + filled + 2 * switches + 3 * checkpoints;
}

const std::vector<Operations>& dealt_workload(sim::System& system, const sim::Settings& settings,
                                              std::string_view name) {
  const std::string& text = settings.text(settings.text(name) == "same" ? "workload" : name);
  return system.make<std::vector<Operations>>(
      deal(parse_workload(text), settings.count("inserters")));
}

void spawn_readers(Server& server, const sim::Settings& settings) {
  const Size walsenders = settings.count("walsenders");
  for (Size i = 0; i < walsenders; ++i) {
    const ReplicationKind kind = walsender_kind(settings.text("sender"), i);
    PGPROC& proc = server.spawn(numbered("walsender", i, walsenders),
                                [kind](Backend& me) { serve_scripted_client(me, kind); });
    InitWalSenderSlot(server, proc, kind);
    if (kind == ReplicationKind::logical && settings.flag("logical_walsender_slots")) {
      proc.give(server.add_slot(proc.name)).reader = &proc;
    }
  }
  const Size readers = settings.count("readers");
  for (Size i = 0; i < readers; ++i) {
    PGPROC& proc = server.spawn(
        numbered("reader", i, readers), [](Backend& me) { LocalReaderMain(me); },
        BackendType::reader);
    if (settings.flag("reader_slots")) proc.give(server.add_slot(proc.name)).reader = &proc;
  }
}

// A stop is a timeout, so that the server can come to rest before it.
void spawn_postmaster(Server& server) {
  static constexpr sim::Timer kUptime{"the time until a stop", std::chrono::hours(1)};
  sim::Cell<bool>& requested = server.system.make<sim::Cell<bool>>(server.system, "Shutdown");
  server.Shutdown = &requested;
  const auto main = [&requested](Backend& me) {
    const auto never = [] { return false; };
    sim::atomic({.operation = "stop", .cell = &requested, .ready = never, .timer = &kUptime},
                [&] { requested.set(true); });
    PostmasterStateMachine(me);
  };
  server.spawn("postmaster", main, BackendType::postmaster);
  server.system.add_bound("at a stop, every client answers, and there is no archiver");
}

void spawn_auxiliaries(Server& server, const sim::Settings& settings) {
  if (settings.flag("wal_writer")) {
    server.walwriterProc = &server.spawn(
        "walwriter", [](Backend& me) { WalWriterMain(me); }, BackendType::wal_writer);
  }
  if (const Size count = settings.count("checkpoints"); count > 0 || server.shutdown_mode) {
    const Size distance = settings.count("checkpoint_after") * XLOG_BLCKSZ;
    server.checkpointerProc = &server.spawn(
        "checkpointer", [=](Backend& me) { CheckpointerMain(me, count, distance); },
        BackendType::checkpointer);
  }
  if (const Size count = settings.count("running_xacts"); count > 0) {
    server.spawn(
        "bgwriter", [=](Backend& me) { BackgroundWriterMain(me, count); }, BackendType::bg_writer);
  }
  if (server.shutdown_mode) spawn_postmaster(server);
}

// Walsenders of one kind can trade places, and only the wait lists tell them apart.
void declare_walsenders_alike(Server& server) {
  std::map<ReplicationKind, std::vector<sim::ProcessId>> by_kind;
  for (const WalSnd& walsnd : server.WalSndCtl.walsnds)
    by_kind[walsnd.kind].push_back(walsnd.proc->id);
  for (const auto& [kind, group] : by_kind) sim::Alike::in(server.system).groups.push_back(group);
  declare_wait_list(server, server.WalSndCtl.wal_flush_cv);
  declare_wait_list(server, server.WalSndCtl.wal_replay_cv);
}

void add_slot_bound(Server& server, const sim::Settings& settings) {
  const bool has_readers = settings.count("walsenders") + settings.count("readers") > 0;
  if (!has_readers || server.slots.empty() || server.checkpointerProc == nullptr) return;
  server.system.add_bound(
      settings.text("slot_model") == "simple"
          ? "a slot is one position, which is saved as soon as it moves (slot_model=simple)"
          : "a reader's slot moves a segment at a time, and no open transaction holds it back");
}

const sim::Register<sim::Model> model{
    {"primary",
     "One PostgreSQL primary: inserters, the WAL writer, a checkpointer, walsenders and readers",
     {"server", "primary"},
     [](sim::System& system, const sim::Settings& settings) { build_primary(system, settings); },
     {},
     kRevision}};

}  // namespace

void apply_extensions(Server& server, const sim::Settings& settings) {
  // A process that a patch adds knows nothing of signals.
  const std::optional<ShutdownMode> shutdown_mode = std::exchange(server.shutdown_mode, {});
  const std::size_t first_proc = server.procs.size();
  apply_patches(server, settings);
  const std::size_t first_cell = server.system.cells().size();
  const std::size_t first_process = server.system.processes().size();
  for (const PrimaryExtension& extension : sim::Registry<PrimaryExtension>::all()) {
    const auto& apply = server.standby == nullptr ? extension.apply : extension.apply_to_standby;
    server.system.credit_patches_to(extension.name);
    if (apply) apply(server, settings);
  }
  server.system.credit_patches_to("");
  adopt(server, first_cell, first_process);
  server.shutdown_mode = shutdown_mode;
  if (shutdown_mode && server.procs.size() > first_proc) {
    server.system.add_bound("a stop neither signals nor awaits the processes that a patch adds");
  }
}

Server& build_primary(sim::System& system, const sim::Settings& settings) {
  const Config config(settings);
  const auto& workload = dealt_workload(system, settings, "workload");
  const auto& later_workload = dealt_workload(system, settings, "workload_after_crash");
  const Size checkpoints = settings.count("checkpoints");
  // Recovery ends with a checkpoint of its own.
  const Size files =
      most_files(config, workload, checkpoints) +
      settings.count("crashes") * most_files(config, later_workload, checkpoints + 1);
  Server& server =
      make_server(system, settings, {.expected_files = std::min(kMostFilesUpFront, files)});
  if (const std::string& mode = settings.text("shutdown"); mode != "never") {
    server.shutdown_mode = mode == "smart" ? ShutdownMode::smart : ShutdownMode::fast;
  }

  for (Size i = 0; i < workload.size(); ++i) {
    server.spawn(numbered("inserter", i, workload.size()),
                 [&first = workload[i], &later = later_workload[i]](Backend& me) {
                   PostgresMain(me, me.life == 0 ? first : later);
                 });
  }
  spawn_auxiliaries(server, settings);
  spawn_readers(server, settings);

  declare_walsenders_alike(server);
  add_disk_and_crashes(server, settings);
  apply_extensions(server, settings);
  add_slot_owners(server, settings);
  add_subscribers(server, settings);
  add_waiters(server, settings, all_operations(settings.text("workload")));
  add_reader_bounds(server);
  add_slot_bound(server, settings);
  return server;
}

}  // namespace walsim::model
