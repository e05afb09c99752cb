#include "cli/options.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "cli/signals.hpp"

namespace walsim::cli {
namespace {

constexpr std::int64_t kHugeAmount = std::int64_t{1} << 52;
constexpr double kMicrosecondsPerSecond = 1e6;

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

}  // namespace

std::string in_seconds(std::string_view text) {
  const auto [amount, unit] = split_amount(text);
  const sim::SettingType type = sim::time_in(1, 1, kHugeAmount);
  const double microseconds = in_base_units(amount, unit.empty() ? "s" : std::string(unit), type);
  return fmt::format("{}", microseconds / kMicrosecondsPerSecond);
}

std::string in_bytes(std::string_view text) {
  const auto [amount, suffix] = split_amount(text);
  // 4G and 4GiB mean 4GB.
  std::string unit = sim::lowercase(suffix);
  if (unit.ends_with("ib")) unit.resize(unit.size() - 2);
  if (!unit.ends_with('b')) unit += 'b';
  const double bytes = in_base_units(amount, unit, sim::size_in(1, 1, kHugeAmount));
  return std::to_string(static_cast<std::uint64_t>(bytes));
}

void refuse_options(const Arguments& arguments, const std::vector<Option>& options,
                    std::string_view what) {
  for (const Option& option : options) {
    if (!arguments.has(option)) continue;
    throw sim::InputError(fmt::format("{} does not go with {}", option.name, what));
  }
}

unsigned thread_count(const Arguments& arguments) {
  return static_cast<unsigned>(arguments.number(kThreads).value_or(usable_cores()));
}

sim::Limits limits_of(const Arguments& arguments) {
  sim::Limits limits{std::nullopt, arguments.number(kMaxMemory), &interrupted()};
  if (const auto text = arguments.value(kMaxTime))
    limits.max_seconds = std::strtod(text->c_str(), nullptr);
  return limits;
}

}  // namespace walsim::cli
