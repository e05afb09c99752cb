#include "model/studies/metrics.hpp"

#include <fmt/core.h>

namespace walsim::model {

void add_count(Metrics& metrics, std::string name, std::uint64_t count) {
  metrics.push_back({std::move(name), static_cast<double>(count)});
}

void add_latencies(Metrics& metrics, std::string_view name, const sim::Histogram& times) {
  if (times.count() == 0) return;
  metrics.push_back({fmt::format("{}_mean_us", name), seconds(times.mean()) * 1e6});
  for (const unsigned percent : {50U, 95U, 99U}) {
    metrics.push_back(
        {fmt::format("{}_p{}_us", name, percent), seconds(times.percentile(percent)) * 1e6});
  }
}

}  // namespace walsim::model
