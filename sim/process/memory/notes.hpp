// The kinds of note with which a trace tells where it leaves sequential consistency.
#pragma once

#include <string_view>

namespace walsim::sim {

inline constexpr std::string_view kStaleNote = "stale";      // a load sees an old value
inline constexpr std::string_view kHoldNote = "hold";        // a store stays in its buffer
inline constexpr std::string_view kReorderNote = "reorder";  // a store passes an earlier one
inline constexpr std::string_view kDrainNote = "drain";      // a held store reaches memory

}  // namespace walsim::sim
