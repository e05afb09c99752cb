#include "sim/base/limits.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <ctime>
#include <limits>
#include <new>
#include <utility>

#include "sim/base/hooks.hpp"
#include "sim/base/memory_use.hpp"

namespace walsim::sim {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr double kSecondsBetweenMeasurements = 0.005;
constexpr double kLeastOvertimeSeconds = 2;
constexpr double kOvertimeShare = 0.1;
constexpr std::uint64_t kOvertimeBytes = std::uint64_t{16} << 20U;

constinit thread_local const Allowance* allowance_in_force = nullptr;

// All threads share one measurement, since it takes three system calls.
SIM_UNWATCHED std::atomic<std::uint64_t> measured_bytes = 0;
SIM_UNWATCHED std::atomic<double> next_measurement = 0;

double clock_seconds(clockid_t clock = CLOCK_MONOTONIC) noexcept {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

std::uint64_t measure_memory() noexcept {
  next_measurement = clock_seconds() + kSecondsBetweenMeasurements;
  return measured_bytes = resident_bytes();
}

// What earlier work has freed must not count against the next.
std::uint64_t bytes_in_use() {
  malloc_trim(0);
  return measure_memory();
}

}  // namespace

Allowance::Allowance(const Limits& limits)
    : outer_(allowance_in_force),
      interrupted_(limits.interrupted),
      start_(clock_seconds()),
      deadline_(start_ + limits.max_seconds.value_or(kNever)),
      stated_seconds_(limits.max_seconds.value_or(0)) {
  const std::uint64_t used = bytes_in_use();
  if (outer_ == nullptr) {
    most_bytes_ =
        limits.max_memory_bytes ? *limits.max_memory_bytes : used + available_bytes() / 5 * 4;
    stated_bytes_ = most_bytes_;
  } else {
    most_bytes_ = std::min(outer_->most_bytes_, limits.max_memory_bytes.value_or(UINT64_MAX));
    stated_bytes_ = std::min(outer_->stated_bytes_, most_bytes_);
    if (outer_->deadline_ < deadline_) {
      deadline_ = outer_->deadline_;
      stated_seconds_ = outer_->stated_seconds_;
    }
  }
  std::atomic_signal_fence(std::memory_order_release);
  allowance_in_force = this;
}

Allowance::Allowance(double extra_seconds, std::uint64_t extra_bytes) : Allowance(Limits{}) {
  most_bytes_ = std::max(most_bytes_, measured_bytes + extra_bytes);
  extra_seconds_ = std::max(extra_seconds, stated_seconds_ * kOvertimeShare);
}

Allowance::~Allowance() { allowance_in_force = outer_; }

Allowance::Share::Share(const Allowance& allowance)
    : outer_(std::exchange(allowance_in_force, &allowance)) {}

Allowance::Share::~Share() { allowance_in_force = outer_; }

Overtime::Overtime() : Allowance(kLeastOvertimeSeconds, kOvertimeBytes) {}

double Allowance::seconds() const { return clock_seconds() - start_; }

std::optional<Limit> Allowance::time_is_up(double now) const noexcept {
  if (interrupted_ != nullptr && *interrupted_) return Limit::interrupt;
  const std::optional<Limit> outside = outer_ != nullptr ? outer_->time_is_up(now) : std::nullopt;
  if (!outside) {
    const bool is_own = outer_ == nullptr || deadline_ < outer_->deadline_;
    return is_own && now > deadline_ ? std::optional(Limit::time) : std::nullopt;
  }
  if (extra_seconds_ == 0) return outside;
  // In time on a core, so that a busy machine does not cost a trace.
  const double worked = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
  if (extra_from_ == 0) extra_from_ = worked;
  return worked > extra_from_ + extra_seconds_ ? outside : std::nullopt;
}

std::optional<Limit> Allowance::limit_met() const noexcept {
  const double now = clock_seconds();
  if (const std::optional<Limit> limit = time_is_up(now)) return limit;
  const std::uint64_t used = now < next_measurement ? measured_bytes.load() : measure_memory();
  return used > most_bytes_ ? std::optional(Limit::memory) : std::nullopt;
}

std::string Allowance::why(Limit limit) const {
  if (limit == Limit::interrupt) return "interrupted";
  if (limit == Limit::time) return fmt::format("the time budget of {} s ran out", stated_seconds_);
  if (limit == Limit::size) return "a limit of the engine was reached";
  return fmt::format("the memory budget of {} MB ran out", stated_bytes_ >> 20U);
}

std::optional<Limit> limit_met() noexcept {
  return allowance_in_force != nullptr ? allowance_in_force->limit_met() : std::nullopt;
}

void check_limits() {
  if (const std::optional<Limit> limit = limit_met()) allowance_in_force->give_up(*limit);
}

void make_room(std::uint64_t bytes) {
  if (allowance_in_force != nullptr &&
      measure_memory() + bytes > allowance_in_force->most_bytes()) {
    allowance_in_force->give_up(Limit::memory);
  }
}

std::string why_cut_short(FunctionRef<void()> work) {
  try {
    work();
  } catch (const OutOfBudget& limit) {
    return limit.what();
  } catch (const std::bad_alloc&) {
    return "the system refused more memory";
  }
  return {};
}

}  // namespace walsim::sim
