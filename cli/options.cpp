#include "cli/options.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "cli/input/place.hpp"
#include "cli/signals.hpp"

namespace walsim::cli {
namespace {

constexpr std::int64_t kMostThreads = 1024;
constexpr std::int64_t kHugeAmount = std::int64_t{1} << 52;
constexpr double kMicroseconds = 1e6;

unsigned usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return 1;
  return static_cast<unsigned>(CPU_COUNT(&cores));
}

// The number that `text` starts with, and the rest of it.
std::pair<double, std::string_view> split_amount(std::string_view text) {
  double amount = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), amount);
  if (error != std::errc{} || !std::isfinite(amount) || amount <= 0) {
    throw sim::InputError(fmt::format("\"{:.80}\" is not a positive number", text));
  }
  return {amount, sim::trim({rest, text.end()})};
}

double in_base_units(double amount, const std::string& unit, const sim::SettingType& type) {
  const auto size = static_cast<double>(std::get<std::int64_t>(type.parse("1" + unit)));
  return std::min(amount * size, static_cast<double>(kHugeAmount));
}

std::optional<double> max_seconds(const Arguments& arguments) {
  const auto text = arguments.value(kMaxTime);
  if (!text) return std::nullopt;
  return at_place(kMaxTime.name, [&] {
    const auto [amount, unit] = split_amount(*text);
    const sim::SettingType type = sim::time_in(1, 1, kHugeAmount);
    return in_base_units(amount, unit.empty() ? "s" : std::string(unit), type) / kMicroseconds;
  });
}

std::optional<std::uint64_t> max_memory_bytes(const Arguments& arguments) {
  const auto text = arguments.value(kMaxMemory);
  if (!text) return std::nullopt;
  return at_place(kMaxMemory.name, [&] {
    const auto [amount, suffix] = split_amount(*text);
    // 4G and 4GiB mean 4GB.
    std::string unit = sim::lowercase(suffix);
    if (unit.ends_with("ib")) unit.resize(unit.size() - 2);
    if (!unit.ends_with('b')) unit += 'b';
    return static_cast<std::uint64_t>(in_base_units(amount, unit, sim::size_in(1, 1, kHugeAmount)));
  });
}

}  // namespace

unsigned thread_count(const Arguments& arguments) {
  const auto asked = arguments.number(kThreads, sim::number(1, kMostThreads));
  return asked ? static_cast<unsigned>(*asked) : usable_cores();
}

sim::Limits limits_of(const Arguments& arguments) {
  return {max_seconds(arguments), max_memory_bytes(arguments), &interrupted()};
}

}  // namespace walsim::cli
