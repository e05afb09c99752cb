// The promise of a replication slot.
#include "model/replication/slots.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/replication/slot_control.hpp"
#include "properties/goal.hpp"
#include "properties/on_server.hpp"
#include "properties/subject.hpp"

namespace walsim::properties {
namespace {

using namespace model;

constexpr std::string_view kRetains = "slot-retains-wal";

// A logical slot starts at the insert position, whose file may be yet to come.
bool is_gone(const Server& server, Lsn lsn) {
  const Geometry& geometry = server.config.geometry;
  const auto is_later = [&](const WalFileName& name) {
    return geometry.XLogFromFileName(name) > geometry.XLByteToSeg(lsn);
  };
  return !has_segment_file(server, lsn) && std::ranges::any_of(server.pg_wal.names(), is_later);
}

void require_wal(const Server& server, const std::string& name, Lsn restart_lsn) {
  if (!restart_lsn.valid() || !is_gone(server, restart_lsn)) return;
  sim::fail(kRetains,
            fmt::format("slot \"{}\" is valid and needs the WAL from {}, but segment {} is gone",
                        name, to_string(restart_lsn),
                        to_string(server.config.geometry.XLByteToSeg(restart_lsn))));
}

// Also a segment after the slot's first is one that it needs.
void forbid_removal(const SegmentRemoved& removal, const std::string& name, Lsn restart_lsn) {
  if (!restart_lsn.valid() || removal.backend.geometry.XLByteToSeg(restart_lsn) > removal.segno) {
    return;
  }
  sim::fail(kRetains,
            fmt::format("segment {} is removed, but slot \"{}\" is valid and needs the WAL from {}",
                        to_string(removal.segno), name, to_string(restart_lsn)));
}

void watch_simple_slots(Server& server) {
  on<SegmentRemoved>(server, [&server](const SegmentRemoved& removal) {
    for (const auto& slot : server.slots) {
      forbid_removal(removal, slot_name(server, *slot), slot->restart_lsn.get());
    }
  });
}

bool exceeds_limit(const Server& server, Lsn restart_lsn) {
  const Geometry& geometry = server.config.geometry;
  const std::optional<Size> limit = server.ReplicationSlotCtl->config.max_slot_wal_keep_size;
  return limit && geometry.XLByteToSeg(restart_lsn) + *limit / geometry.wal_segment_size <
                      geometry.XLByteToSeg(server.XLogCtl.logFlushResult.get());
}

// A slot promises nothing while it is still trying positions.
void watch_full_slots(Server& server) {
  const auto& slots = server.ReplicationSlotCtl->replication_slots;
  auto& established = server.ShmemInitStruct<sim::CellArray<bool>>(
      server.system, ghost_name(server, "slot established"), slots.size());
  for (const auto& slot : slots) established[slot->number].set(slot->state.get().in_use);

  on<SlotEstablished>(server, [&](const SlotEstablished& event) {
    established[event.slot.number].set(true);
    require_wal(server, event.slot.name, event.slot.state.get().data.restart_lsn);
  });
  on<SegmentRemoved>(server, [&](const SegmentRemoved& removal) {
    for (const auto& slot : slots) {
      if (!established[slot->number].get()) continue;
      forbid_removal(removal, slot->name, slot->state.get().data.restart_lsn);
    }
  });
  on<SlotCondemned>(server, [&](const SlotCondemned& event) {
    if (!established[event.slot.number].get() || exceeds_limit(server, event.restart_lsn)) return;
    sim::fail(kRetains, fmt::format("slot \"{}\" loses the WAL from {}, although it has not "
                                    "exceeded max_slot_wal_keep_size",
                                    event.slot.name, to_string(event.restart_lsn)));
  });
}

// Recovery ends with a checkpoint too.
bool puts_slots_at_risk(const Server& server) {
  return !server.slots.empty() && (server.checkpointerProc != nullptr || can_crash(server));
}

void watch_slots(Server& server) {
  (server.ReplicationSlotCtl != nullptr ? watch_full_slots : watch_simple_slots)(server);
}

const sim::Register<sim::Property> slot_properties{
    property_about({is_primary, puts_slots_at_risk, "no slot meets a checkpoint"}, kRetains,
                   "A valid slot's WAL exists, and only its size limit invalidates a slot",
                   watch_slots),
};

const sim::Register<sim::Goal> slot_goals{
    {"slot-advanced", "A slot in its full form moved on",
     reached_when<SlotAdvanced>([](const SlotAdvanced& /*event*/) { return true; })},
    {"slot-established", "A slot reserved its WAL, or was restored after a crash",
     reached_when<SlotEstablished>([](const SlotEstablished& /*event*/) { return true; })},
    {"slot-invalidated", "A checkpoint gave up a slot's WAL",
     reached_when<SlotCondemned>([](const SlotCondemned& /*event*/) { return true; })},
};

}  // namespace
}  // namespace walsim::properties
