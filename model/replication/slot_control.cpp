#include "model/replication/slot_control.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/ipc/atomics.hpp"
#include "model/replication/slots.hpp"
#include "model/server/elog.hpp"
#include "model/xlog/checkpoint.hpp"
#include "model/xlog/flush.hpp"

namespace walsim::model {
namespace {

constexpr int kExclusive = -1;

template <class T>
T& shared(Server& server, const std::string& name) {
  return server.ShmemInitStruct<T>(server.system, server.prefix + name);
}

void lock_control(ReplicationSlotCtlData& slots, bool exclusive) {
  sim::Cell<int>& lock = slots.ReplicationSlotControlLock;
  const auto is_free = [&] { return exclusive ? lock.get() == 0 : lock.get() != kExclusive; };
  sim::atomic({.operation = "acquire", .cell = &lock, .ready = is_free},
              [&] { lock.set(exclusive ? kExclusive : lock.get() + 1); });
}

void unlock_control(ReplicationSlotCtlData& slots) {
  sim::Cell<int>& lock = slots.ReplicationSlotControlLock;
  sim::atomic({.operation = "release", .cell = &lock},
              [&] { lock.set(std::max(0, lock.get() - 1)); });
}

// After a crash the slot is back at its saved position, so it needs the WAL from there.
Lsn required_lsn(const SlotConfig& config, const SlotState& state) {
  const Lsn saved = state.last_saved_restart_lsn;
  if (config.keep_saved_restart_lsn && saved.valid())
    return std::min(saved, state.data.restart_lsn);
  return state.data.restart_lsn;
}

std::string position_text(Lsn lsn) { return lsn.valid() ? to_string(lsn) : "none"; }

SIM_FUNCTION(void, XLogSetReplicationSlotMinimumLSN, Backend& me, Lsn lsn) {
  sim::Cell<Lsn>& minimum = me.server.ReplicationSlotCtl->replicationSlotMinLSN;
  spinlocked(minimum, [&] {
    const Lsn old = minimum.get();
    minimum.set(lsn);
    sim::note("minimum", [&] {
      return fmt::format("publishes {} as replicationSlotMinLSN, in place of {}",
                         position_text(lsn), position_text(old));
    });
  });
}

void set_restart_lsn(const Backend& me, Lsn lsn) {
  FullSlot& slot = my_slot(me);
  spinlocked(slot.state, [&] { slot.state.edit().data.restart_lsn = lsn; });
  sim::note("slot", [&] {
    return fmt::format("sets the restart_lsn of slot \"{}\" to {}, in memory", slot.name,
                       to_string(lsn));
  });
}

Lsn choose_restart_lsn(const Backend& me, bool physical) {
  const sim::Cell<InsertPosition>& Insert = me.XLogCtl.Insert;
  const Lsn lsn = physical ? spinlocked_read(me.server.ReplicationSlotCtl->RedoRecPtr)
                           : spinlocked(Insert, [&] {
                               return me.geometry.XLogBytePosToRecPtr(Insert.get().CurrBytePos);
                             });
  sim::note("slot", [&] {
    return fmt::format("picks the {}, {}, for its new slot",
                       physical ? "redo pointer" : "insert position", to_string(lsn));
  });
  return lsn;
}

// False if the chosen segment is marked as removed.
bool try_to_reserve(Backend& me, bool physical) {
  const Lsn restart_lsn = choose_restart_lsn(me, physical);
  set_restart_lsn(me, restart_lsn);
  ReplicationSlotsComputeRequiredLSN(me);
  const sim::Cell<SegNo>& lastRemovedSegNo = me.XLogCtl.lastRemovedSegNo;
  return spinlocked(lastRemovedSegNo, [&] {
    if (lastRemovedSegNo.get() >= me.geometry.XLByteToSeg(restart_lsn)) return false;
    sim::note("slot", [&] {
      return fmt::format("finds {} not marked removed, so slot \"{}\" counts as reserved",
                         to_string(restart_lsn), my_slot(me).name);
    });
    sim::report(SlotEstablished{me, my_slot(me)});
    return true;
  });
}

}  // namespace

std::string to_string(const ReplicationSlotPersistentData& data) {
  return data.invalidated ? "invalidated" : "restart_lsn " + position_text(data.restart_lsn);
}

std::string to_string(const SlotState& state) {
  if (!state.in_use) return "unused";
  return fmt::format("{}, saved {}{}{}{}{}", to_string(state.data),
                     position_text(state.last_saved_restart_lsn), state.active ? ", active" : "",
                     state.owner_terminated ? ", SIGTERM" : "", state.dirty ? ", dirty" : "",
                     state.just_dirtied ? ", just_dirtied" : "");
}

FullSlot::FullSlot(Server& server, const std::string& slot_name, Size its_number)
    : name(slot_name),
      number(its_number),
      state(shared<sim::Cell<SlotState>>(server, name + ".slot")),
      io_in_progress_lock(shared<sim::Lock>(server, name + ".slot.io_in_progress_lock")),
      state_file(server.system, server.prefix + "pg_replslot/" + name) {
  server.keep_through_crashes(state_file);
}

ReplicationSlotCtlData::ReplicationSlotCtlData(Server& server, const SlotConfig& settings)
    : config(settings),
      ReplicationSlotAllocationLock(shared<sim::Lock>(server, "ReplicationSlotAllocationLock")),
      ReplicationSlotControlLock(shared<sim::Cell<int>>(server, "ReplicationSlotControlLock")),
      replicationSlotMinLSN(shared<sim::Cell<Lsn>>(server, "replicationSlotMinLSN")),
      RedoRecPtr(shared<sim::Cell<Lsn>>(server, "XLogCtl.RedoRecPtr")) {
  RedoRecPtr.set(server.initial_records.front().inserted_at);
  for (const auto& slot : server.slots) {
    replication_slots.push_back(
        std::make_unique<FullSlot>(server, slot_name(server, *slot), replication_slots.size()));
  }
}

void ReplicationSlotCtlData::create_at_setup(FullSlot& slot, Lsn restart_lsn) {
  slot.state.set({.in_use = true, .data = {restart_lsn}, .last_saved_restart_lsn = restart_lsn});
  slot.state_file.set(slot.state.get().data);
  const Lsn minimum = replicationSlotMinLSN.get();
  replicationSlotMinLSN.set(minimum.valid() ? std::min(minimum, restart_lsn) : restart_lsn);
}

FullSlot& my_slot(const Backend& me) {
  const auto& slots = me.server.slots;
  const auto mine = std::find_if(slots.begin(), slots.end(), [&](const auto& slot) {
    return slot.get() == me.MyReplicationSlot;
  });
  return *me.server.ReplicationSlotCtl->replication_slots.at(
      static_cast<Size>(mine - slots.begin()));
}

// A logical slot is ephemeral at first, and a restart would drop its file.
SIM_FUNCTION(bool, ReplicationSlotCreate, Backend& me, bool persistent) {
  ReplicationSlotCtlData& slots = *me.server.ReplicationSlotCtl;
  FullSlot& slot = my_slot(me);
  slots.ReplicationSlotAllocationLock.acquire();
  const bool exists = slot.state.look([](const SlotState& state) { return state.in_use; });
  if (!exists) {
    if (persistent) slot.state_file.store(ReplicationSlotPersistentData{});
    lock_control(slots, true);
    spinlocked(slot.state, [&] { slot.state.set({.in_use = true, .active = true}); });
    unlock_control(slots);
  }
  slots.ReplicationSlotAllocationLock.release();
  return !exists;
}

SIM_FUNCTION(Lsn, ReplicationSlotAcquire, Backend& me) {
  sim::Cell<SlotState>& state = my_slot(me).state;
  return spinlocked(state, [&] {
    const Lsn restart_lsn = state.get().data.restart_lsn;
    if (restart_lsn.valid()) state.edit().active = true;
    return restart_lsn;
  });
}

SIM_FUNCTION(void, ReplicationSlotRelease, FullSlot& slot) {
  spinlocked(slot.state, [&] {
    slot.state.edit().active = false;
    slot.state.edit().owner_terminated = false;
  });
}

// With the lock, either a checkpoint sees the new slot or the slot sees the new redo pointer.
SIM_FUNCTION(void, ReplicationSlotReserveWal, Backend& me, bool physical) {
  ReplicationSlotCtlData& slots = *me.server.ReplicationSlotCtl;
  const auto reserve = [&] { return try_to_reserve(me, physical); };
  if (slots.config.lock_slot_reservation) {
    slots.ReplicationSlotAllocationLock.acquire();
    if (!sim::scope(reserve)) {
      ereport(me, {Cause::impossible,
                   fmt::format("WAL required by replication slot {} has been removed concurrently",
                               my_slot(me).name)});
    }
    slots.ReplicationSlotAllocationLock.release();
  } else {
    while (!sim::scope(reserve)) sim::at("retry");
  }
  sim::at("reserved");
  if (!physical) XLogFlush(me, LogStandbySnapshot(me));
}

SIM_FUNCTION(void, ReplicationSlotMarkDirty, FullSlot& slot) {
  spinlocked(slot.state, [&] {
    slot.state.edit().just_dirtied = true;
    slot.state.edit().dirty = true;
  });
}

SIM_FUNCTION(void, SaveSlotToPath, FullSlot& slot) {
  const bool was_dirty = spinlocked(slot.state, [&] {
    slot.state.edit().just_dirtied = false;
    return slot.state.get().dirty;
  });
  if (!was_dirty) return;

  slot.io_in_progress_lock.acquire();
  const auto slotdata = spinlocked(slot.state, [&] { return slot.state.get().data; });
  slot.state_file.store(slotdata);
  sim::note("save",
            [&] { return fmt::format("saves slot \"{}\": {}", slot.name, to_string(slotdata)); });
  spinlocked(slot.state, [&] {
    SlotState& state = slot.state.edit();
    if (!state.just_dirtied) state.dirty = false;
    state.last_saved_restart_lsn = slotdata.restart_lsn;
  });
  sim::at("saved");
  slot.io_in_progress_lock.release();
}

SIM_FUNCTION(void, ReplicationSlotsComputeRequiredLSN, Backend& me) {
  ReplicationSlotCtlData& slots = *me.server.ReplicationSlotCtl;
  const SlotMinimum when = slots.config.publish_slot_minimum;
  Lsn min_required;

  lock_control(slots, when == SlotMinimum::under_exclusive_lock);
  for (const auto& slot : slots.replication_slots) {
    const Lsn lsn =
        spinlocked(slot->state, [&] { return required_lsn(slots.config, slot->state.get()); });
    sim::note("scan", [&] {
      return fmt::format("sees that slot \"{}\" needs {}", slot->name,
                         lsn.valid() ? "the WAL from " + to_string(lsn) : "no WAL");
    });
    if (lsn.valid() && (!min_required.valid() || lsn < min_required)) min_required = lsn;
    sim::at("scanned", slot->number, min_required);
  }
  if (when == SlotMinimum::after_unlock) unlock_control(slots);
  XLogSetReplicationSlotMinimumLSN(me, min_required);
  sim::at("published");
  if (when != SlotMinimum::after_unlock) unlock_control(slots);
}

SIM_FUNCTION(void, PhysicalConfirmReceivedLocation, Backend& me, Lsn lsn) {
  set_restart_lsn(me, lsn);
  sim::report(SlotAdvanced{me});
  ReplicationSlotMarkDirty(my_slot(me));
  ReplicationSlotsComputeRequiredLSN(me);
}

void advance_and_save(Backend& me, Lsn lsn) {
  set_restart_lsn(me, lsn);
  sim::report(SlotAdvanced{me});
  ReplicationSlotMarkDirty(my_slot(me));
  SaveSlotToPath(my_slot(me));
  ReplicationSlotsComputeRequiredLSN(me);
}

}  // namespace walsim::model
