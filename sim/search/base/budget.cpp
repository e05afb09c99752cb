#include "sim/search/base/budget.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace walsim::sim {
namespace {

constexpr double kSecondsBetweenReports = 0.25;
constexpr double kSecondsBeforeForecast = 5;
constexpr double kShareSpentCounting = 0.02;
constexpr double kLeastShareOfMemory = 0.1;  // below it, fixed costs would mislead
constexpr double kPatienceSeconds = 3600;

}  // namespace

Budget::Budget(const SearchOptions& options) : options_(options), allowance_(options.limits()) {}

double Budget::share_of_memory() const {
  return static_cast<double>(resident_) / static_cast<double>(most_bytes());
}

std::uint64_t Budget::peak_bytes() {
  resident_ = resident_bytes();
  return peak_ = std::max(peak_, resident_);
}

void Budget::check() {
  check_limits();
  if (!options_.on_progress) return;
  if (const double now = seconds(); now >= next_report_) report(now);
}

void Budget::make_room(std::uint64_t bytes) {
  std::ignore = peak_bytes();
  sim::make_room(bytes);
}

void Budget::enter(std::string phase, std::function<StateCount()> count) {
  progress_.phase = std::move(phase);
  count_ = std::move(count);
  done_ = 0;
}

void Budget::report(double now) {
  if (count_ && now >= next_count_) {
    progress_.states = count_();
    next_count_ = now + (seconds() - now) / kShareSpentCounting;
  }
  std::ignore = peak_bytes();
  progress_.memory_bytes = resident_;
  const double patience = options_.max_seconds.value_or(kPatienceSeconds);
  if (progress_.warning.empty() && advice_ &&
      now > std::min(kSecondsBeforeForecast, patience / 4)) {
    const std::string trouble = forecast(now);
    if (!trouble.empty()) progress_.warning = trouble + "; " + advice_();
  }
  options_.on_progress(progress_);
  next_report_ = seconds() + kSecondsBetweenReports;
}

// Later parts of a search are rarely smaller than earlier ones, so a straight line errs on the
// hopeful side.
std::string Budget::forecast(double now) const {
  if (done_ == 0) return {};
  if (share_of_memory() > std::max(done_, kLeastShareOfMemory)) {
    return fmt::format("this search is likely to need more than its {} MB", most_bytes() >> 20U);
  }
  if (const double patience = options_.max_seconds.value_or(kPatienceSeconds);
      now / done_ > patience) {
    return fmt::format("this search is likely to need more than {} s", patience);
  }
  return {};
}

}  // namespace walsim::sim
