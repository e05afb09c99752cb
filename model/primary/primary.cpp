#include "model/primary/primary.hpp"

#include <fmt/core.h>

#include "model/primary/inserter.hpp"
#include "model/reader/local_reader.hpp"
#include "model/recovery/postmaster.hpp"
#include "model/replication/slots.hpp"
#include "model/replication/wakeup.hpp"
#include "model/replication/walsender.hpp"
#include "model/xlog/checkpoint.hpp"
#include "model/xlog/walwriter.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::model {
namespace {

constexpr std::int64_t kMostProcesses = 8192;

// No search gets anywhere near this many files, and direct execution adds them as it goes.
constexpr Size kMostFilesUpFront = 64;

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
          "Fault: off takes a logical walsender's slot away, so that a checkpoint can overtake it"},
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

// `main` gets the position from which to read.
void spawn_reader(Server& server, const std::string& name, bool with_slot,
                  std::function<void(Backend&, Lsn)> main) {
  ReplicationSlot* slot = with_slot ? &server.add_slot(name) : nullptr;
  const PGPROC& proc = server.spawn(name, [slot, main = std::move(main)](Backend& me) {
    me.MyReplicationSlot = slot;
    main(me, where_to_start_reading(me));
  });
  if (slot != nullptr) slot->restart_lsn.belongs_to(proc.procLatch.is_set.owner().value());
}

void spawn_readers(Server& server, const sim::Settings& settings) {
  const std::string& sender = settings.text("sender");
  const Size walsenders = settings.count("walsenders");
  for (Size i = 0; i < walsenders; ++i) {
    const ReplicationKind kind = walsender_kind(sender, i);
    const bool with_slot =
        kind == ReplicationKind::logical && settings.flag("logical_walsender_slots");
    spawn_reader(server, numbered("walsender", i, walsenders), with_slot,
                 [=](Backend& me, Lsn start) { WalSndLoop(me, kind, start); });
    InitWalSenderSlot(server, *server.procs.back(), kind);
  }
  const Size readers = settings.count("readers");
  server.local_readers = readers;
  for (Size i = 0; i < readers; ++i) {
    spawn_reader(server, numbered("reader", i, readers), settings.flag("reader_slots"),
                 [](Backend& me, Lsn start) { LocalReaderMain(me, start); });
  }
}

const sim::Register<sim::Model> model{
    {"primary",
     "One PostgreSQL primary: inserters, the WAL writer, a checkpointer, walsenders and readers",
     {"server", "primary"},
     [](sim::System& system, const sim::Settings& settings) { build_primary(system, settings); }}};

}  // namespace

std::string numbered(std::string_view role, Size i, Size count) {
  return count == 1 ? std::string(role) : fmt::format("{}{}", role, i + 1);
}

ReplicationKind walsender_kind(const std::string& sender, Size i) {
  const bool logical = sender == "logical" || (sender == "mixed" && i % 2 == 0);
  return logical ? ReplicationKind::logical : ReplicationKind::physical;
}

sim::SettingType workload_type() {
  return {[] { return "insert:SIZE, commit:SIZE, async:SIZE, flush, switch; N* repeats one"; },
          [](std::string_view text) { return workload_text(parse_workload(text)); }};
}

void apply_extensions(Server& server, const sim::Settings& settings) {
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

void add_reader_bounds(Server& server) {
  if (server.WalSndCtl.walsnds.empty() && server.local_readers == 0) return;
  const Faults& faults = server.config.faults;
  if (faults.consumer_disconnects || faults.failed_opens || server.checkpointerProc != nullptr) {
    add_bound_once(
        server.system,
        "a scripted client whose walsender or reader has ended with an error never reconnects");
  }
  if (server.slots.empty() || server.checkpointerProc == nullptr) return;
  server.system.add_bound(
      server.ReplicationSlotCtl == nullptr
          ? "a slot is one position, which is saved as soon as it moves (slot_model=simple)"
          : "a reader's slot moves a segment at a time, and no open transaction holds it back");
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
  auto& server = system.make<Server>(
      system, config, InitialWal{.expected_files = std::min(kMostFilesUpFront, files)});

  for (Size i = 0; i < workload.size(); ++i) {
    server.spawn(numbered("inserter", i, workload.size()),
                 [&first = workload[i], &later = later_workload[i]](Backend& me) {
                   PostgresMain(me, me.life == 0 ? first : later);
                 });
  }
  if (settings.flag("wal_writer")) {
    server.walwriterProc = &server.spawn("walwriter", [](Backend& me) { WalWriterMain(me); });
  }
  if (checkpoints > 0) {
    const Size distance = settings.count("checkpoint_after") * XLOG_BLCKSZ;
    server.checkpointerProc = &server.spawn(
        "checkpointer", [=](Backend& me) { CheckpointerMain(me, checkpoints, distance); });
  }
  spawn_readers(server, settings);

  apply_extensions(server, settings);
  add_reader_bounds(server);
  return server;
}

}  // namespace walsim::model
