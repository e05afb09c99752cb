#pragma once

#include "sim/base/random.hpp"
#include "sim/run/schedule.hpp"

namespace walsim::sim {

// Varies times evenly by up to `percent` either way. It is what makes seeds differ.
class Jitter {
 public:
  Jitter(std::uint64_t seed, std::int64_t percent) : random_(seed), percent_(percent) {}

  Duration operator()(Duration time) {
    constexpr std::int64_t kSteps = 1000;
    const std::int64_t draw = std::int64_t{random_.below(2 * kSteps + 1)} - kSteps;
    return time + time * percent_ / 100 * draw / kSteps;
  }

 private:
  Random random_;
  std::int64_t percent_;
};

}  // namespace walsim::sim
