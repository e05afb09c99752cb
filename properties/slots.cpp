// The promise of a replication slot.
#include <fmt/core.h>

#include <algorithm>

#include "properties/goal.hpp"
#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

constexpr std::string_view kRetains = "slot-retains-wal";

// A logical slot starts at the insert position, whose file may be yet to come.
bool is_gone(const ServerView& server, Lsn lsn) {
  const Geometry& geometry = server.config.geometry;
  const auto is_later = [&](const WalFileName& name) {
    return geometry.XLogFromFileName(name) > geometry.XLByteToSeg(lsn);
  };
  return !has_segment_file(server, lsn) && std::ranges::any_of(server.segment_files(), is_later);
}

void require_wal(const ServerView& server, const SlotView& slot) {
  const Lsn restart_lsn = slot.current_restart_lsn();
  if (!restart_lsn.valid() || !is_gone(server, restart_lsn)) return;
  sim::fail(kRetains,
            fmt::format("slot \"{}\" is valid and needs the WAL from {}, but segment {} is gone",
                        slot.name, to_string(restart_lsn),
                        to_string(server.config.geometry.XLByteToSeg(restart_lsn))));
}

// Also a segment after the slot's first is one that it needs.
void forbid_removal(const SegmentRemoved& removal, const SlotView& slot) {
  const Lsn restart_lsn = slot.current_restart_lsn();
  if (!restart_lsn.valid() ||
      removal.server.config.geometry.XLByteToSeg(restart_lsn) > removal.segno)
    return;
  sim::fail(kRetains,
            fmt::format("segment {} is removed, but slot \"{}\" is valid and needs the WAL from {}",
                        to_string(removal.segno), slot.name, to_string(restart_lsn)));
}

bool exceeds_limit(const ServerView& server, Lsn restart_lsn) {
  const Geometry& geometry = server.config.geometry;
  const std::optional<Size> limit = server.max_slot_wal_keep_size;
  return limit && geometry.XLByteToSeg(restart_lsn) + *limit / geometry.wal_segment_size <
                      geometry.XLByteToSeg(server.position(Position::flushed));
}

void watch_slot(ServerView& server, const SlotView& slot) {
  auto& is_new = ghost_until_crash<bool>(server, slot.name + " is still reserving");
  on<SlotCreated>(server, [&](const SlotCreated& event) {
    if (&event.slot == &slot) is_new.set(true);
  });
  on<SlotEstablished>(server, [&](const SlotEstablished& event) {
    if (&event.slot != &slot) return;
    is_new.set(false);
    require_wal(server, slot);
  });
  on<SegmentRemoved>(server, [&](const SegmentRemoved& removal) {
    if (!is_new.get()) forbid_removal(removal, slot);
  });
  on<SlotCondemned>(server, [&](const SlotCondemned& event) {
    if (&event.slot != &slot || is_new.get() || exceeds_limit(server, event.restart_lsn)) return;
    sim::fail(kRetains, fmt::format("slot \"{}\" loses the WAL from {}, although it has not "
                                    "exceeded max_slot_wal_keep_size",
                                    slot.name, to_string(event.restart_lsn)));
  });
}

bool has_slots(const ServerView& server) { return !server.slot_views.empty(); }

// Recovery ends with a checkpoint too.
bool puts_slots_at_risk(const ServerView& server) {
  return has_slots(server) && (server.has(BackendType::checkpointer) || can_crash(server));
}

void watch_slots(ServerView& server) {
  for (const SlotView* slot : server.slot_views) watch_slot(server, *slot);
}

// A physical slot follows its standby, also backwards. A crash takes any back to where it was
// saved.
void watch_direction(ServerView& server) {
  for (const SlotView* slot : server.slot_views) {
    auto& furthest = ghost_until_crash<Lsn>(server, "furthest restart_lsn of " + slot->name);
    on<SlotAdvanced>(server, [slot, &furthest](const SlotAdvanced& event) {
      if (event.slot != slot || !event.logical) return;
      const Lsn now = slot->current_restart_lsn();
      const Lsn before = std::exchange(furthest.edit(), now);
      if (now >= before) return;
      sim::fail("logical-slot-never-retreats",
                fmt::format("the restart_lsn of slot \"{}\" goes back from {} to {}, whose WAL it "
                            "had given up",
                            slot->name, to_string(before), to_string(now)));
    });
  }
}

const sim::Register<sim::Property> slot_properties{
    property_about({is_primary, has_slots, "there is no slot"}, "logical-slot-never-retreats",
                   "A logical slot's restart_lsn only moves forward", watch_direction),
    property_about({is_primary, puts_slots_at_risk, "no slot meets a checkpoint"}, kRetains,
                   "A valid slot's WAL exists, and only its size limit invalidates a slot",
                   watch_slots),
};

const sim::Register<sim::Goal> slot_goals{
    {"slot-advanced", "A slot in its full form moved on", reached_by<SlotAdvanced>()},
    {"slot-established", "A slot reserved its WAL, or was restored after a crash",
     reached_by<SlotEstablished>()},
    {"slot-invalidated", "A checkpoint gave up a slot's WAL", reached_by<SlotCondemned>()},
};

}  // namespace
}  // namespace walsim::properties
