// replication/slot.c: slots, with a position in memory and a saved one.
#pragma once

#include <optional>
#include <string>

#include "model/postgres/backend.hpp"

namespace walsim::model {

// The part of a slot that is saved to disk.
struct ReplicationSlotPersistentData {
  Lsn restart_lsn{};  // invalid until WAL has been reserved, and once the slot is invalidated
  bool invalidated = false;
  Lsn confirmed_flush{};  // moves only for a client that is no script

  bool operator==(const ReplicationSlotPersistentData&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(restart_lsn, invalidated, confirmed_flush); }
};

// Under the slot's spinlock.
struct SlotState {
  bool in_use = false;
  bool active = false;
  bool owner_terminated = false;  // the owner has a SIGTERM pending
  bool dirty = false;
  bool just_dirtied = false;
  ReplicationSlotPersistentData data{};
  Lsn last_saved_restart_lsn{};
  Lsn candidate_restart_valid{};  // once the client confirms this, restart_lsn may move
  Lsn candidate_restart_lsn{};

  bool operator==(const SlotState&) const = default;
  [[nodiscard]] auto fields() const {
    return std::tie(in_use, active, owner_terminated, dirty, just_dirtied, data,
                    last_saved_restart_lsn, candidate_restart_valid, candidate_restart_lsn);
  }
};

std::string lsn_or_none(Lsn lsn);
std::string to_string(const ReplicationSlotPersistentData& data);
std::string to_string(const SlotState& state);

// Made by Server::add_slot(), and owned by the server. It is there before a process creates the
// slot, with `in_use` false.
struct ReplicationSlot : SlotView {
  ReplicationSlot(Server& server, const std::string& slot_name);

  sim::Cell<SlotState> state;
  sim::Lock io_in_progress_lock;

  // Written under another name, synced and renamed, so a crash leaves the old or the new.
  sim::Cell<std::optional<ReplicationSlotPersistentData>> state_file;

  PGPROC* reader = nullptr;  // if one process reads from it, and does little else with it
};

extern const sim::Function<bool(Backend& me, bool persistent)> ReplicationSlotCreate;
extern const sim::Function<Lsn(Backend& me)> ReplicationSlotAcquire;
extern const sim::Function<void(ReplicationSlot& slot)> ReplicationSlotRelease;
extern const sim::Function<void(ReplicationSlot& slot)> ReplicationSlotMarkDirty;
extern const sim::Function<void(Backend& me)> ReplicationSlotsComputeRequiredLSN;
extern const sim::Function<void(Backend& me, bool physical)> ReplicationSlotReserveWal;
extern const sim::Function<void(ReplicationSlot& slot, Lsn lsn)> set_restart_lsn;
extern const sim::Function<void(const Backend& me, Lsn restart_lsn)> report_reserved;
extern const sim::Function<void(ReplicationSlot& slot)> SaveSlotToPath;
extern const sim::Function<void(Backend& me)> ReplicationSlotCleanup;

extern const sim::Function<Lsn(Backend& me)> where_to_start_reading;
extern const sim::Function<void(Backend& me, Lsn current_lsn, Lsn restart_lsn)>
    LogicalIncreaseRestartDecodingForSlot;
extern const sim::Function<bool(SlotState& slot, Lsn current_lsn, Lsn restart_lsn)>
    propose_restart_lsn;
extern const sim::Function<void(Backend& me, Lsn lsn)> LogicalConfirmReceivedLocation;
extern const sim::Function<void(Backend& me, Lsn previous, Lsn lsn)> follow_scripted_client;
extern const sim::Function<void(Backend& me, Lsn lsn)> move_logical_slot;
extern const sim::Function<void(Backend& me)> publish_logical_slot;
extern const sim::Function<void(Backend& me, Lsn lsn)> SnapBuildProcessRunningXacts;

extern const sim::Function<Lsn(SlotState s, Lsn oldestLSN)> DetermineSlotInvalidationCause;
extern const sim::Function<bool(Backend& me, ReplicationSlot& s, Lsn oldestLSN)>
    InvalidatePossiblyObsoleteSlot;
extern const sim::Function<bool(Backend& me, SegNo oldestSegno)> InvalidateObsoleteReplicationSlots;
extern const sim::Function<void(Backend& me)> CheckPointReplicationSlots;
extern const sim::Function<void(Backend& me)> StartupReplicationSlots;
extern const sim::Function<void(Backend& me, ReplicationSlot& slot)> RestoreSlotFromDisk;

}  // namespace walsim::model
