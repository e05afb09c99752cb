// Which of some unsynced things a power loss takes.
#pragma once

#include <vector>

#include "sim/base/random.hpp"

namespace walsim::sim::native {

// Tossing a coin for each would hardly ever lose just one of many, or only the last ones.
class Luck {
 public:
  // A seed of 0 loses everything.
  explicit Luck(std::uint64_t seed) : random_(seed), is_worst_(seed == 0) {}

  std::vector<bool> losses(std::size_t count, bool only_the_last = false) {
    enum class Shape : std::uint8_t { all, the_last, one, half, a_tenth };
    const auto shape = static_cast<Shape>(is_worst_ ? 0 : random_.below(only_the_last ? 2 : 5));
    const std::size_t chosen = random_.below(count + 1);
    std::vector<bool> lost(count);
    for (std::size_t i = 0; i < count; ++i) {
      lost[i] = shape == Shape::all ||
                (shape == Shape::the_last ? i >= chosen
                 : shape == Shape::one    ? i == chosen
                                          : random_.below(shape == Shape::half ? 2 : 10) == 0);
    }
    return lost;
  }

  // Of so many earlier versions, the oldest first.
  std::size_t version(std::size_t count) { return is_worst_ ? 0 : random_.below(count); }

 private:
  Random random_;
  bool is_worst_;
};

}  // namespace walsim::sim::native
