#pragma once

#include <vector>

#include "sim/run/schedule.hpp"

namespace walsim::sim {

// Percentiles to within 0.2%, in memory that does not grow with the number of samples.
class Histogram {
 public:
  void add(Duration time);

  [[nodiscard]] std::uint64_t count() const { return count_; }

  // These need at least one sample.
  [[nodiscard]] Duration mean() const { return total_ / static_cast<std::int64_t>(count_); }
  [[nodiscard]] Duration percentile(unsigned percent) const;

 private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  Duration total_{};
};

}  // namespace walsim::sim
