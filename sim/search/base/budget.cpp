#include "sim/search/base/budget.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace walsim::sim {
namespace {

constexpr double kSecondsBetweenReports = 0.25;
constexpr double kSecondsBeforeForecast = 5;
constexpr double kShareSpentCounting = 0.02;
constexpr double kLeastShareOfMemory = 0.1;  // below it, fixed costs would mislead
constexpr double kPatienceSeconds = 3600;

}  // namespace

Budget::Budget(const SearchOptions& options) : options_(options), allowance_(options.limits()) {}

void Budget::check() {
  check_limits();
  if (!options_.on_progress) return;
  if (const double now = allowance_.seconds(); now >= next_report_) report(now);
}

void Budget::enter(std::string phase, std::function<StateCount()> count) {
  progress_.phase = std::move(phase);
  count_ = std::move(count);
  done_ = 0;
}

void Budget::report(double now) {
  if (count_ && now >= next_count_) {
    progress_.states = count_();
    next_count_ = now + (allowance_.seconds() - now) / kShareSpentCounting;
  }
  progress_.memory_bytes = resident_bytes();
  const double patience = options_.max_seconds.value_or(kPatienceSeconds);
  if (progress_.warning.empty() && advice_ &&
      now > std::min(kSecondsBeforeForecast, patience / 4)) {
    const std::string trouble = forecast(now, patience);
    if (!trouble.empty()) progress_.warning = trouble + "; " + advice_();
  }
  options_.on_progress(progress_);
  next_report_ = allowance_.seconds() + kSecondsBetweenReports;
}

// Later parts of a search are rarely smaller than earlier ones, so a straight line errs on the
// hopeful side.
std::string Budget::forecast(double now, double patience) const {
  if (done_ == 0) return {};
  const double share =
      static_cast<double>(progress_.memory_bytes) / static_cast<double>(most_bytes());
  if (share > std::max(done_, kLeastShareOfMemory)) {
    return fmt::format("this search is likely to need more than its {} MB", most_bytes() >> 20U);
  }
  if (now / done_ <= patience) return {};
  return fmt::format("this search is likely to need more than {} s", patience);
}

}  // namespace walsim::sim
