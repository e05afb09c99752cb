// How loads pass loads. A process's window opens at its first plain load after a read barrier or a
// lock. Until it closes, each later load may see any value that its cell has had meanwhile.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/process/cell.hpp"

namespace walsim::sim {

// The load that opens a window.
struct LoadSite {
  std::uint32_t function = 0;
  std::uint32_t cell = 0;
  auto operator<=>(const LoadSite&) const = default;
};

// A load that may pass an earlier one.
struct LateLoad {
  ProcessId process{};
  LoadSite first;
  std::uint32_t cell = 0;
  auto operator<=>(const LateLoad&) const = default;
};

// A value that a cell has had since the window opened.
struct OldValue {
  std::uint32_t cell = 0;
  Code code = 0;  // left out of the hash, as another instance of the system may have another
  Hash hash = 0;

  bool operator==(const OldValue&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(cell, hash); }
};

struct Window {
  std::optional<LoadSite> first{};     // none while it is closed
  std::vector<OldValue> old_values{};  // by cell, and for each cell the oldest first

  // Adds the value that a write is about to replace.
  void keep(const OldValue& value);

  [[nodiscard]] std::vector<OldValue> newest_first(std::uint32_t cell) const;

  // Drops all but the newest `count` of a cell's values: a process never reads backwards.
  void trim(std::uint32_t cell, std::size_t count);

  bool operator==(const Window&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(first, old_values); }
};

std::string to_string(const Window& window);

}  // namespace walsim::sim
