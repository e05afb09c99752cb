// What is counted in runs of a real server.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace walsim::real {

enum class Count : std::uint8_t {
  // Events, under the model's names where it has them
  commit_acknowledged,
  flush_on_page_edge,
  flush_on_segment_edge,
  eviction_flushed,
  walsenders_woken,
  walsender_caught_up,
  page_left_ring,
  segment_crossed,
  segment_removed,
  client_came_back,
  stopped_at_breakpoint,
  // Events that take a fault, a stop or a standby
  power_lost,
  writes_lost,
  names_lost,
  process_killed,
  crashed_in_recovery,
  sync_hung,
  sync_failed,
  disk_full,
  short_io,
  recovered,
  stopped,
  stop_delivered,
  connection_dropped,
  promoted,
  standby_caught_up,
  segment_restored,
  // What was not judged
  read_not_judged,
  slot_lost,
  standby_left_behind,
  standby_diverged,
  place_unknown,
  trap_missed,
  run_ended_early,
  // Open bugs of PostgreSQL
  wakeup_gap,
  eviction_wakes_nobody,
  switch_panic,
  rename_not_durable,
  slot_minimum_late,
  torn_record_skipped,
  stale_length,
  failed_sync_ignored,
  replaced_segment_read,
  abandoned_record_awaited,
  crash_restart_hangs,
  standby_refused_in_stop,
  unlinked_before_rename,
};

// In the order of Count.
inline constexpr std::array<std::string_view, 47> kCountNames = {
    "commit-acknowledged",
    "flush-on-page-edge",
    "flush-on-segment-edge",
    "eviction-flushed",
    "walsenders-woken",
    "walsender-caught-up",
    "page-left-ring",
    "segment-crossed",
    "segment-removed",
    "client-came-back",
    "stopped-at-breakpoint",
    "power-lost",
    "writes-lost",
    "names-lost",
    "process-killed",
    "crashed-in-recovery",
    "sync-hung",
    "sync-failed",
    "disk-full",
    "short-io",
    "recovered",
    "stopped",
    "stop-delivered",
    "connection-dropped",
    "promoted",
    "standby-caught-up",
    "segment-restored",
    "read-not-judged",
    "slot-lost",
    "standby-left-behind",
    "standby-diverged",
    "place-unknown",
    "trap-missed",
    "run-ended-early",
    "walsender-wakeup-gap",
    "eviction-wakes-nobody",
    "switch-at-segment-end-panics",
    "segment-used-before-rename-is-durable",
    "slot-minimum-published-late",
    "standby-skips-torn-record",
    "standby-trusts-stale-length",
    "segment-used-after-failed-sync",
    "decoder-reads-replaced-segment",
    "standby-awaits-abandoned-record",
    "crash-restart-hangs",
    "smart-stop-refuses-standby",
    "restore-unlinks-before-rename",
};

constexpr std::size_t index(Count count) { return static_cast<std::size_t>(count); }
static_assert(kCountNames.size() == index(Count::unlinked_before_rename) + 1);

inline constexpr std::size_t kStreamEventCounts = index(Count::power_lost);
inline constexpr std::size_t kEventCounts = index(Count::read_not_judged);
inline constexpr std::size_t kFirstKnownBug = index(Count::wakeup_gap);

constexpr bool is_known_bug(std::string_view id) {
  return std::find(kCountNames.begin() + kFirstKnownBug, kCountNames.end(), id) !=
         kCountNames.end();
}

}  // namespace walsim::real
