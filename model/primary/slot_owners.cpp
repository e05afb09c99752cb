// Slots in their full form on a primary, and scripted processes that create or advance them.
#include <fmt/core.h>

#include <algorithm>

#include "model/primary/primary.hpp"
#include "model/replication/slot_control.hpp"
#include "model/replication/slots.hpp"
#include "sim/base/text.hpp"

namespace walsim::model {
namespace {

constexpr std::int64_t kMegabyte = std::int64_t{1024} * 1024;

struct Owner {
  bool physical;
  bool creates;
};

std::vector<std::string> owner_words(std::string_view text) {
  static const sim::SettingType kinds =
      sim::one_of({"none", "physical", "logical", "new-physical", "new-logical"});
  std::vector<std::string> words;
  for (const std::string_view word : sim::split(text, " \t\r\n,;")) {
    if (!word.empty()) words.push_back(std::get<std::string>(kinds.parse(word)));
  }
  std::erase(words, "none");
  return words;
}

sim::SettingValue parse_owners(std::string_view text) {
  const std::vector<std::string> words = owner_words(text);
  return words.empty() ? "none" : sim::join(words, " ");
}

const sim::Register<sim::SettingGroup> settings_of_slots{
    {"primary",
     {
         {"slot_model", "simple", sim::one_of({"simple", "full"}),
          "A slot is one position, or is saved, reserved and invalidated step by step"},
         {"slot_owners",
          "none",
          {[] { return "none, or any of physical, logical, new-physical, new-logical"; },
           parse_owners},
          "Scripted processes: each advances a slot of its own, or creates a new one"},
         {"max_slot_wal_keep_size", "-1", sim::size_in(kMegabyte, -1, kMegabyte),
          "A slot further behind than this, in whole segments, is invalidated; -1 is no limit"},
         {"keep_saved_restart_lsn", "on", sim::flag(),
          "Fix: a slot holds WAL from its last saved position on", sim::Role::patch},
         {"lock_slot_reservation", "on", sim::flag(),
          "Fix: a new slot reserves WAL under ReplicationSlotAllocationLock", sim::Role::patch},
         {"publish_slot_minimum", "after-unlock",
          sim::one_of({"after-unlock", "under-shared-lock", "under-exclusive-lock"}),
          "Repair: when replicationSlotMinLSN is stored; PostgreSQL does so after unlocking",
          sim::Role::patch},
         {"invalidate_by_saved_lsn", "off", sim::flag(),
          "Repair: a checkpoint invalidates a slot whose saved position loses its WAL",
          sim::Role::patch},
     }}};

SlotConfig slot_config(const sim::Settings& settings) {
  SlotConfig config{.max_slot_wal_keep_size = std::nullopt,
                    .keep_saved_restart_lsn = settings.flag("keep_saved_restart_lsn"),
                    .lock_slot_reservation = settings.flag("lock_slot_reservation"),
                    .invalidate_by_saved_lsn = settings.flag("invalidate_by_saved_lsn")};
  if (const std::int64_t limit = settings.number("max_slot_wal_keep_size"); limit >= 0) {
    config.max_slot_wal_keep_size = static_cast<Size>(limit * kMegabyte);
  }
  const std::string& when = settings.text("publish_slot_minimum");
  if (when == "under-shared-lock") config.publish_slot_minimum = SlotMinimum::under_shared_lock;
  if (when == "under-exclusive-lock")
    config.publish_slot_minimum = SlotMinimum::under_exclusive_lock;
  return config;
}

// pg_create_physical_replication_slot() with immediately_reserve, or its logical counterpart.
void create_slot(Backend& me, bool physical) {
  if (!ReplicationSlotCreate(me, physical)) return;
  ReplicationSlotReserveWal(me, physical);
  ReplicationSlotMarkDirty(my_slot(me));
  SaveSlotToPath(my_slot(me));
  ReplicationSlotRelease(my_slot(me));
}

// A walsender whose client confirms the start of the newest segment with flushed WAL in it.
void follow_the_flush_position(Backend& me, bool physical) {
  const sim::Cell<Lsn>& flushed = me.XLogCtl.logFlushResult;
  FullSlot& slot = my_slot(me);
  const auto newest = [&] {
    return me.geometry.segment_start(me.geometry.XLByteToPrevSeg(flushed.get()));
  };
  Lsn confirmed = ReplicationSlotAcquire(me);
  if (!confirmed.valid()) return;
  for (;;) {
    sim::at("streaming", confirmed);
    const auto has_news = [&] { return slot.state.get().owner_terminated || newest() > confirmed; };
    const Lsn next = sim::atomic(
        {.operation = "wait for WAL", .cell = &flushed, .ready = has_news, .idle = true},
        [&] { return slot.state.get().owner_terminated ? Lsn{} : newest(); });
    if (!next.valid()) break;
    if (physical) {
      PhysicalConfirmReceivedLocation(me, next);
    } else {
      LogicalConfirmReceivedLocation(me, confirmed, next);
    }
    confirmed = next;
  }
  sim::at("terminated");
  ReplicationSlotRelease(slot);
}

void spawn_owner(Server& server, const std::string& name, Owner owner) {
  server.spawn(name, [owner, slot = &server.add_slot(name)](Backend& me) {
    me.MyReplicationSlot = slot;
    (owner.creates ? create_slot : follow_the_flush_position)(me, owner.physical);
  });
}

void add_full_slots(Server& server, const sim::Settings& settings) {
  const SlotConfig config = slot_config(settings);
  const std::vector<std::string> words = owner_words(settings.text("slot_owners"));
  if (settings.text("slot_model") != "full") {
    if (words.empty() && !config.max_slot_wal_keep_size) return;
    throw sim::InputError("slot_owners and max_slot_wal_keep_size need slot_model=full");
  }
  if (config.max_slot_wal_keep_size && !server.slots.empty()) {
    throw sim::InputError(
        "only slot_owners answer a checkpoint's SIGTERM, so max_slot_wal_keep_size needs "
        "walsenders and readers without slots");
  }

  std::vector<bool> exists(server.slots.size(), true);
  for (Size i = 0; i < words.size(); ++i) {
    const Owner owner{words[i].ends_with("physical"), words[i].starts_with("new-")};
    spawn_owner(server, fmt::format("{}{}", owner.creates ? "creator" : "owner", i + 1), owner);
    exists.push_back(!owner.creates);
  }
  auto& slots = server.system.make<ReplicationSlotCtlData>(server, config);
  server.ReplicationSlotCtl = &slots;
  for (const auto& slot : slots.replication_slots) {
    if (exists[slot->number]) slots.create_at_setup(*slot, server.start_lsn);
  }
  if (!words.empty()) {
    server.system.add_bound(
        "scripted slot owners, which read no WAL and advance a segment at a time");
  }
}

const sim::Register<PrimaryExtension> slot_owner_extension{{"slots", add_full_slots}};

}  // namespace
}  // namespace walsim::model
