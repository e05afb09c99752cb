// Which built-in scenarios raise an error, or run a function's own body and so would run a copy.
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
  [[nodiscard]] std::string_view command() const { return is_for_fuzz ? "fuzz" : "check"; }

  std::string scenario;
  std::set<std::string_view> functions{};
  std::set<std::string> errors{};
  std::size_t properties = 0;
  bool is_for_fuzz = false;   // so that the runs had their settings drawn too
  bool seems_to_hold = true;  // no run failed, and every must-happen event happened
};

// In order of name.
std::vector<Reach> measure_reach();

std::vector<std::string> scenarios_that_reach(std::string_view function,
                                              const std::vector<Reach>& all);

// A few that reach all of the functions between them. Leaves those that none reaches.
std::vector<Reach> take_reached(std::vector<std::string>& functions);

}  // namespace walsim::cli
