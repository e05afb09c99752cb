// Steps: the points at which other processes can run. A step is one block of cell accesses, with
// the private work that follows it.
#pragma once

#include <string_view>
#include <tuple>

#include "sim/process/function.hpp"

namespace walsim::sim {

// How a step is ordered against the process's other accesses.
enum class Order : std::uint8_t {
  load,   // Cell's own: it may pass earlier stores, and under `weak` earlier loads
  store,  // Cell's own: it may be held back
  plain,  // after the process's earlier stores, but no barrier for its loads
  full,   // a full barrier, as is any step that can wait
};

// What a step asks of the machine, for whoever prices it.
enum class Work : std::uint8_t {
  access,    // to memory
  spinlock,  // a whole section
  atomic,    // one read-modify-write instruction
  lock,      // the same, after those who wanted the lock first
  system_call,
  send,
  fsync,
  none,  // an event of the step tells what it did
};

// How long a wait may last. Without a clock, it may run out at any moment.
struct Timer {
  std::string_view name;
  Duration duration{};

  [[nodiscard]] auto fields() const { return std::tie(name, duration); }
};

// What a process is about to do. All that it refers to must last until the step has been taken.
struct Step {
  std::string_view operation;      // what traces call it: "load", "pread"
  const CellBase* cell = nullptr;  // its main target, if it has one
  Order order = Order::full;
  FunctionRef<bool()> ready{};   // only reads cells; the step waits until it is true
  const Timer* timer = nullptr;  // lets the step happen, as a timeout, while it is not ready
  bool idle = false;             // there is no work left, so waiting for ever is no deadlock
  Work work = Work::access;
};

namespace detail {

// Hands control to the host until it takes `step`. False if that was by timeout.
bool yield(const Step& step);

// Sets Context::access of the running process for as long as it lives.
class AccessScope : Pinned {
 public:
  explicit AccessScope(Access access)
      : context_(*current), outer_(std::exchange(context_.access, access)) {}
  ~AccessScope() { context_.access = outer_; }

 private:
  Context& context_;
  Access outer_;
};

// In a frame of its own, so that its leftovers do not tell equal states of the caller apart.
template <class Block>
[[gnu::noinline]] auto run_block(const Block& block) {
  const AccessScope access(Access::step);
  return scope(block);
}

}  // namespace detail

// One step that runs `block`, which may get() and set() any cells. Only its result is remembered.
template <class Block>
auto atomic(const Step& step, const Block& block) {
  detail::yield(step);
  return detail::run_block(block);
}

// One step that only waits. False if its timer ran out first.
inline bool wait(const Step& step) { return detail::yield(step); }

inline void sleep(const Timer& timer) {
  const auto never = [] { return false; };
  wait({.operation = "sleep", .ready = never, .timer = &timer});
}

// Lets the current step go any of `count` ways, of which 0 is the uneventful one. A process
// that has taken no step yet takes an empty one first.
std::uint32_t choose(std::string_view question, std::uint32_t count);

// Once the current step is over, `process` loses its stack and starts its body again: a crash.
void restart(ProcessId process);

// The virtual time, or nothing where there is no clock.
inline std::optional<Duration> now() { return running("calls sim::now()").host->now(); }

enum class Fence : std::uint8_t { read, write, full };

// One memory barrier in the model's source.
struct Barrier {
  Fence fence;
  std::string_view name;
};

// Takes a step for each store that it must wait for, and so none under sequential consistency.
void barrier(const Barrier& site);

// While this lives, `check` runs whenever the whole system has come to rest with this process
// waiting. It may read cells and report events, so that a property can ask why it still sleeps.
template <class Check>
class WhenAtRest : Pinned {
 public:
  explicit WhenAtRest(Check check)
      : check_(std::move(check)),
        context_(running("creates a sim::WhenAtRest")),
        outer_(std::exchange(context_.at_rest, check_)) {}
  ~WhenAtRest() { context_.at_rest = outer_; }

 private:
  Check check_;
  Context& context_;
  FunctionRef<void()> outer_;
};

}  // namespace walsim::sim
