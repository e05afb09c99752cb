// Turning counts and times into a study's metrics.
#pragma once

#include <chrono>

#include "model/studies/study.hpp"
#include "sim/schedule/clock/histogram.hpp"

namespace walsim::model {

inline double seconds(sim::Duration time) { return std::chrono::duration<double>(time).count(); }

void add_count(Metrics& metrics, std::string name, std::uint64_t count);

// NAME_mean_us, NAME_p50_us, NAME_p95_us and NAME_p99_us, if there are any samples.
void add_latencies(Metrics& metrics, std::string_view name, const sim::Histogram& times);

}  // namespace walsim::model
