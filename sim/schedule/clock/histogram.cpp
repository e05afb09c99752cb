#include "sim/schedule/clock/histogram.hpp"

#include <algorithm>
#include <bit>

namespace walsim::sim {
namespace {

// Each power of two is split into this many buckets.
constexpr std::uint64_t kBucketsPerOctave = 256;

std::uint64_t bucket_of(std::uint64_t ticks) {
  const auto shift = static_cast<std::uint64_t>(std::bit_width(ticks / (2 * kBucketsPerOctave)));
  return shift * kBucketsPerOctave + (ticks >> shift);
}

std::uint64_t middle_of(std::uint64_t bucket) {
  const std::uint64_t shift = std::max<std::uint64_t>(bucket / kBucketsPerOctave, 1) - 1;
  return ((bucket - shift * kBucketsPerOctave) << shift) + (std::uint64_t{1} << shift) / 2;
}

}  // namespace

void Histogram::add(Duration time) {
  const std::uint64_t bucket = bucket_of(static_cast<std::uint64_t>(time.count()));
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket];
  ++count_;
  total_ += time;
}

Duration Histogram::percentile(unsigned percent) const {
  const std::uint64_t rank = std::max<std::uint64_t>(1, (count_ * percent + 99) / 100);
  std::uint64_t bucket = 0;
  for (std::uint64_t seen = buckets_[0]; seen < rank; seen += buckets_[bucket]) ++bucket;
  return Duration(static_cast<std::int64_t>(middle_of(bucket)));
}

}  // namespace walsim::sim
