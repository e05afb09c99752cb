// What is counted in runs of a real server.
#pragma once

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
  // What was not judged
  read_not_judged,
  slot_lost,
  place_unknown,
  run_ended_early,
  // Open bugs of PostgreSQL
  wakeup_gap,
  eviction_wakes_nobody,
  switch_panic,
};

inline constexpr std::array<std::string_view, 18> kCountNames = {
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
    "read-not-judged",
    "slot-lost",
    "place-unknown",
    "run-ended-early",
    "walsender-wakeup-gap",
    "eviction-wakes-nobody",
    "switch-at-segment-end-panics",
};

constexpr std::size_t index(Count count) { return static_cast<std::size_t>(count); }

inline constexpr std::size_t kEventCounts = index(Count::read_not_judged);
inline constexpr std::size_t kFirstKnownBug = index(Count::wakeup_gap);

}  // namespace walsim::real
