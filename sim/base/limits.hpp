// The time and the memory that a run may take, and the user's wish to stop it. An Allowance sets
// them for all that its thread does, so any layer can ask without being handed anything.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "sim/base/function_ref.hpp"
#include "sim/base/pinned.hpp"

namespace walsim::sim {

// `size` is any limit of the engine's own.
enum class Limit : std::uint8_t { interrupt, time, memory, size };

// Ends a run early. The message says which limit it met.
struct OutOfBudget : std::runtime_error {
  explicit OutOfBudget(const std::string& message, Limit met = Limit::size)
      : std::runtime_error(message), limit(met) {}
  Limit limit;
};

// What the user allows. `interrupted` must outlive any Allowance that is made from this.
struct Limits {
  std::optional<double> max_seconds{};
  std::optional<std::uint64_t> max_memory_bytes{};  // default: most of what is free
  const std::atomic<bool>* interrupted = nullptr;
};

// Puts its thread under these limits for as long as it lives, besides those that already hold.
class Allowance : Pinned {
 public:
  explicit Allowance(const Limits& limits);
  ~Allowance();

  // Puts another thread under the same.
  class Share : Pinned {
   public:
    explicit Share(const Allowance& allowance);
    ~Share();

   private:
    const Allowance* outer_;
  };

  [[nodiscard]] double seconds() const;
  [[nodiscard]] std::uint64_t most_bytes() const { return most_bytes_; }
  [[nodiscard]] std::optional<Limit> limit_met() const noexcept;
  [[nodiscard]] std::string why(Limit limit) const;
  [[noreturn]] void give_up(Limit limit) const { throw OutOfBudget(why(limit), limit); }

 protected:
  Allowance(double extra_seconds, std::uint64_t extra_bytes);

 private:
  [[nodiscard]] std::optional<Limit> time_is_up(double now) const noexcept;

  const Allowance* outer_;
  const std::atomic<bool>* interrupted_ = nullptr;
  double start_;
  double deadline_;
  double stated_seconds_ = 0;
  std::uint64_t most_bytes_ = 0;
  std::uint64_t stated_bytes_ = 0;
  double extra_seconds_ = 0;
  mutable std::atomic<double> extra_from_ = 0;
};

// For work without which something already found would be lost. It may go on for a moment after
// the time is up or the user has interrupted, and has a little memory even if none is left.
class Overtime : Allowance {
 public:
  Overtime();
};

// The limit that this thread's run has met, if any. Safe in a signal handler. It costs a look at
// the clock.
std::optional<Limit> limit_met() noexcept;

// Throws OutOfBudget if there is one.
void check_limits();

// Throws OutOfBudget unless `bytes` more would fit.
void make_room(std::uint64_t bytes);

// Does `work`, and says which limit ended it, be that only the system's memory. Empty if none did.
std::string why_cut_short(FunctionRef<void()> work);

}  // namespace walsim::sim
