// A search's limits on time and memory, and its reports of progress.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "sim/base/limits.hpp"
#include "sim/base/memory_use.hpp"
#include "sim/search/base/options.hpp"

namespace walsim::sim {

// For the thread that runs the search, which it puts under the limits in `options`.
class Budget : Pinned {
 public:
  explicit Budget(const SearchOptions& options);

  // Throws OutOfBudget if a limit has been met. Costs a look at the clock.
  void check();

  // The same for inner loops: it looks only now and then.
  void tick() {
    if (++ticks_ % kTicksPerCheck == 0) check();
  }

  [[noreturn]] void run_out_of_memory() const { allowance_.give_up(Limit::memory); }

  // Names what the search is doing, and how to learn its count so far. `count` may be empty.
  void enter(std::string phase, std::function<StateCount()> count = {});

  // Sets what to tell the user once the search seems unlikely to finish.
  void on_trouble(std::function<std::string()> advice) { advice_ = std::move(advice); }

  // How much of the search is done, from 0 to 1, where it can tell.
  void estimate(double done) { done_ = done; }

  [[nodiscard]] const Allowance& allowance() const { return allowance_; }
  [[nodiscard]] double done() const { return done_; }
  [[nodiscard]] std::uint64_t most_bytes() const { return allowance_.most_bytes(); }

 private:
  static constexpr std::uint32_t kTicksPerCheck = 1024;

  void report(double now);
  [[nodiscard]] std::string forecast(double now, double patience) const;

  const SearchOptions& options_;
  Allowance allowance_;
  std::uint32_t ticks_ = 0;
  double next_report_ = 0;
  double next_count_ = 0;
  double done_ = 0;
  Progress progress_;
  std::function<StateCount()> count_;
  std::function<std::string()> advice_;
};

// make_room() before `list` doubles, unless it is too small to be worth a measurement.
template <class T>
void make_room_in(const std::vector<T>& list, std::size_t more) {
  constexpr std::size_t kBytesWorthMeasuring = 1U << 16U;
  const std::size_t bytes = list.size() * sizeof(T);
  if (list.size() + more > list.capacity() && bytes >= kBytesWorthMeasuring) make_room(bytes);
}

}  // namespace walsim::sim
