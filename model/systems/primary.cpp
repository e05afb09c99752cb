#include "model/systems/primary.hpp"

#include <map>

#include "model/systems/sessions.hpp"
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

const std::vector<Operations>& dealt(sim::System& system, const sim::Settings& settings,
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
  const bool has_readers = !server.WalSndCtl.walsnds.empty() || server.has(BackendType::reader);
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
     [](sim::System& system, const sim::Settings& settings) { build_primary(system, settings); }}};

}  // namespace

void apply_extensions(Server& server, const sim::Settings& settings) {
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
}

Server& build_primary(sim::System& system, const sim::Settings& settings) {
  const Config config(settings);
  const auto& workload = dealt(system, settings, "workload");
  const auto& later_workload = dealt(system, settings, "workload_after_crash");
  const Size checkpoints = settings.count("checkpoints");
  // Recovery ends with a checkpoint of its own.
  const Size files =
      most_files(config, workload, checkpoints) +
      settings.count("crashes") * most_files(config, later_workload, checkpoints + 1);
  Server& server =
      make_server(system, settings, {.expected_files = std::min(kMostFilesUpFront, files)});

  for (Size i = 0; i < workload.size(); ++i) {
    server.spawn(numbered("inserter", i, workload.size()),
                 [&first = workload[i], &later = later_workload[i]](Backend& me) {
                   PostgresMain(me, me.life == 0 ? first : later);
                 });
  }
  if (settings.flag("wal_writer")) {
    server.walwriterProc = &server.spawn(
        "walwriter", [](Backend& me) { WalWriterMain(me); }, BackendType::wal_writer);
  }
  if (checkpoints > 0) {
    const Size distance = settings.count("checkpoint_after") * XLOG_BLCKSZ;
    server.checkpointerProc = &server.spawn(
        "checkpointer", [=](Backend& me) { CheckpointerMain(me, checkpoints, distance); },
        BackendType::checkpointer);
  }
  spawn_readers(server, settings);

  declare_walsenders_alike(server);
  add_disk_and_crashes(server, settings);
  apply_extensions(server, settings);
  add_slot_owners(server, settings);
  add_reader_bounds(server);
  add_slot_bound(server, settings);
  return server;
}

}  // namespace walsim::model
