// The values of settings, as a server reads them. All of these throw InputError.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "model/wal/lsn.hpp"

namespace walsim::model::guc {

inline constexpr std::int64_t kLargestInt = std::numeric_limits<std::int32_t>::max();

// What a bare number counts.
struct Unit {
  enum class Of : std::uint8_t { things, bytes, microseconds } of = Of::things;
  double size = 1;
};

inline constexpr Unit kCount;
inline constexpr Unit kBytes{Unit::Of::bytes, 1};
inline constexpr Unit kKilobytes{Unit::Of::bytes, 1024};
inline constexpr Unit kBlocks{Unit::Of::bytes, XLOG_BLCKSZ};
inline constexpr Unit kMegabytes{Unit::Of::bytes, 1024 * 1024};
inline constexpr Unit kMicroseconds{Unit::Of::microseconds, 1};
inline constexpr Unit kMilliseconds{Unit::Of::microseconds, 1e3};
inline constexpr Unit kSeconds{Unit::Of::microseconds, 1e6};
inline constexpr Unit kMinutes{Unit::Of::microseconds, 60e6};

// In `unit`, and not yet rounded.
double exact_amount(const std::string& text, Unit unit);

// A server takes any beginning of a word that only one of them has.
std::string on_or_off(const std::string& text);

// How many standbys synchronous_standby_names makes a commit wait for, and how many it lists.
struct StandbyNames {
  std::size_t awaited = 0;
  std::size_t listed = 0;
};

// NAME, ... or [FIRST | ANY] NUMBER (NAME, ...)
StandbyNames standby_names(const std::string& text);

}  // namespace walsim::model::guc
