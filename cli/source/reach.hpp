// Which built-in scenarios run a function's own body, and so would run a user's copy of it.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace walsim::cli {

inline constexpr std::uint64_t kRunsForReach = 64;

// What that many random runs of a scenario showed. They are the same runs every time.
struct Reach {
  std::string scenario;
  std::set<std::string_view> functions{};
  std::size_t properties = 0;
  bool seems_to_hold = true;  // no run failed, and every must-happen event happened
};

// In order of name.
std::vector<Reach> measure_reach();

}  // namespace walsim::cli
