// The loop of every shrinker: try a candidate, keep it if it is better, and stop when nothing helps
// or the effort is spent.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "sim/base/function_ref.hpp"

namespace walsim::sim {

// Work is bounded by a count of steps and not by time, so that every machine gets the same result.
class Effort {
 public:
  // Does `work` up to the check() at which `steps` are spent. What it has reached by then stands.
  void within(std::int64_t steps, FunctionRef<void()> work) {
    left_ = steps;
    try {
      work();
    } catch (const Spent&) {
      left_ = 0;
    }
  }

  void spend(std::uint64_t steps) { left_ -= static_cast<std::int64_t>(steps); }
  [[nodiscard]] std::int64_t left() const { return left_; }
  void check() const {
    if (left_ <= 0) throw Spent{};
  }

 private:
  struct Spent {};

  std::int64_t left_ = INT64_MAX;
};

// Replaces the caller's failing case by any of lower cost that fails too. It owns neither that case
// nor `retry`.
template <class Case>
class Shrinker {
 public:
  using Cost = std::pair<std::size_t, std::size_t>;

  // Runs a case. If the failure is still there, returns the part of the case that was run.
  using Retry = FunctionRef<std::optional<Case>(const Case&)>;

  // `best` fails, and is the best so far whatever `retry` throws.
  Shrinker(Case& best, Cost (*cost)(const Case&), Retry retry)
      : best_(best), cost_(cost), retry_(retry) {}

  [[nodiscard]] const Case& best() const { return best_; }

  bool attempt(const Case& candidate) {
    std::optional<Case> failed = retry_(candidate);
    if (!failed || cost_(*failed) >= cost_(best_)) return false;
    best_ = std::move(*failed);
    return true;
  }

  // Repeats a pass of attempts until it gains nothing.
  void repeat(FunctionRef<void()> pass) {
    for (Cost before = cost_(best_);; before = cost_(best_)) {
      pass();
      if (cost_(best_) == before) return;
    }
  }

 private:
  Case& best_;
  Cost (*cost_)(const Case&);
  Retry retry_;
};

}  // namespace walsim::sim
