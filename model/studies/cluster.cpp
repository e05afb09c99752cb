#include "model/studies/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/patches/one_cell_slots.hpp"
#include "model/studies/clients.hpp"
#include "model/studies/counters.hpp"
#include "model/systems/replication.hpp"

namespace walsim::model {
namespace {

constexpr Size kMostSpareSegments = 256;

const sim::Register<sim::SettingGroup> host_settings{
    {"standby host",
     {{"standby_host", "same", sim::one_of({"same", "other"}),
       "The standby shares the primary's cores and disk, or has the like of its own"}}}};

sim::Settings model_settings(sim::Settings settings) {
  refuse_unmeasured(settings,
                    {"inserters", "workload", "workload_after_crash", "checkpoints", "crashes",
                     "promote", "slot_model", "slot_owners", "spare_segments"});
  settings.set("inserters", std::to_string(settings.count("clients")));
  settings.set("checkpoints", "100000");
  if (settings.count("checkpoint_after") == 0) {
    throw sim::InputError("checkpoint_after must be above 0, or checkpoints would never pause");
  }
  return settings;
}

Size spare_segments(const Config& config) {
  return std::min(config.min_wal_size / config.geometry.wal_segment_size, kMostSpareSegments);
}

// A server that has been running for a while has recycled segments to write into.
void add_spare_segments(Server& server) {
  const Geometry& geometry = server.config.geometry;
  for (Size ahead = 1; ahead < spare_segments(server.config); ++ahead) {
    const WalFileName name = geometry.XLogFileName(server.XLogCtl.InsertTimeLineID,
                                                   geometry.XLByteToSeg(server.start_lsn) + ahead);
    if (!server.pg_wal.exists(name)) server.pg_wal.add(name);
  }
}

// Physical walsenders get slots too, so that no lag makes them lose their WAL.
void hold_wal_until_sent(Server& primary) {
  auto& slots = primary.system.make<std::vector<sim::Cell<Lsn>*>>(primary.procs.size());
  for (const WalSnd& walsnd : primary.WalSndCtl.walsnds) {
    const ReplicationSlot& slot = primary.add_slot(walsnd.proc->name + ".sent");
    slots[walsnd.proc->index()] = &primary.shmem<OneCellSlots>().of(slot);
  }
  primary.system.on<WalSent>([&](const WalSent& event) {
    if (&event.backend.server != &primary) return;
    slots[event.process.index()]->set(event.end);
  });
}

// The part of restartpoints that recycles segments. It leaves one for cascading walsenders.
void recycle_replayed_segments(Backend& me) {
  const sim::Cell<TimedPosition>& replayed =
      me.server.standby->XLogRecoveryCtl.lastReplayedEndRecPtr;
  for (SegNo oldest = me.geometry.XLByteToSeg(me.server.start_lsn);; oldest = oldest + 1) {
    const Lsn due = me.geometry.segment_start(oldest + 2);
    replayed.await([&](const TimedPosition& position) { return position.lsn > due; });
    const SegNo furthest = oldest + me.config.max_wal_size / me.geometry.wal_segment_size;
    RemoveOldXlogFiles(me, oldest, furthest, due, kFirstTimeLine);
  }
}

Measurement measure_cluster(const Trial& trial, bool with_standby) {
  const sim::Settings settings = model_settings(trial.settings);
  sim::System system;
  Server& primary = build_primary(system, settings);
  add_spare_segments(primary);
  Server* standby = with_standby ? &add_standby(primary, settings) : nullptr;
  if (standby != nullptr) standby->spawn("checkpointer", recycle_replayed_segments);
  hold_wal_until_sent(primary);

  Machine machine(primary, standby, trial);
  const Counters counters(primary, machine);
  const auto& clients = system.make<Clients>(primary, machine, trial);
  std::uint64_t replayed_records = 0;
  Lsn replayed;
  system.on<fact::StandbyReplayed>([&](const fact::StandbyReplayed& event) {
    ++replayed_records;
    replayed = event.after.lsn;
    machine.note_progress();
  });

  Measurement result;
  result.error = machine.run_until([&] {
    return clients.finished() && counters.all_have_sent(clients.last_commit()) &&
           (standby == nullptr || replayed >= clients.last_commit());
  });
  clients.add_metrics(result.metrics);
  counters.add_metrics(result.metrics);
  machine.add_metrics(result.metrics);
  if (replayed_records > 0) {
    const auto spinlocks = machine.wakeup_spinlocks(standby->startupProc->id);
    add_count(result.metrics, "replayed_records", replayed_records);
    result.metrics.push_back(
        {"wakeup_spinlocks_per_record",
         static_cast<double>(spinlocks) / static_cast<double>(replayed_records)});
  }
  return result;
}

}  // namespace

// Frequent checkpoints keep few segments in use, so memory does not grow with the run.
sim::Changes cluster_defaults(sim::Changes own) {
  own.emplace_back("checkpoint_after", "32MB");
  return own;
}

std::vector<std::string> primary_groups() {
  return {"server", "primary", "load", std::string(kCostSettings)};
}

std::vector<std::string> replication_groups() {
  std::vector<std::string> groups = primary_groups();
  groups.insert(groups.end(), {"standby", "replication", "standby host"});
  return groups;
}

Measurement measure_primary(const Trial& trial) { return measure_cluster(trial, false); }
Measurement measure_replication(const Trial& trial) { return measure_cluster(trial, true); }

void refuse_unmeasured(const sim::Settings& settings, const std::vector<std::string_view>& unused) {
  for (const auto& [name, entry] : settings.entries()) {
    const sim::Setting& setting = *entry.setting;
    const bool ignored = setting.role == sim::Role::fault ||
                         std::find(unused.begin(), unused.end(), name) != unused.end();
    if (!ignored || entry.value == setting.type.parse(setting.default_text)) continue;
    throw sim::InputError(fmt::format(
        "{} is for check and fuzz: a study brings its own workload, and has no faults", name));
  }
}

}  // namespace walsim::model
