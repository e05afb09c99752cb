#include "sim/search/sets/visit_order.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>

namespace walsim::sim {
namespace {

// The closure is quadratic in this. Further values go unranked, which only costs visits.
constexpr std::uint32_t kMostRankedValues = 4096;

}  // namespace

VisitOrder::VisitOrder(std::size_t cells) : earlier_(cells), values_(cells) {}

VisitOrder::~VisitOrder() = default;

void VisitOrder::note_change(std::uint32_t cell, Code from, Code to) {
  const std::size_t needed = std::size_t{std::max(from, to)} + 1;
  if (needed > kMostRankedValues) return;
  std::vector<boost::dynamic_bitset<>>& earlier = earlier_[cell];
  std::vector<Value>& values = values_[cell];
  if (needed <= earlier.size() && earlier[to][from]) return;
  const std::scoped_lock lock(teaching_);
  if (needed > earlier.size()) {
    earlier.resize(needed);
    for (Code value = 0; value < needed; ++value) {
      earlier[value].resize(needed);
      earlier[value].set(value);
      if (value == values.size()) values.push_back({0, value});
    }
  }
  if (earlier[to][from]) return;
  Code stage = kMostRankedValues;
  for (Code value = 0; value < earlier.size(); ++value) {
    if (!earlier[value][to]) continue;
    earlier[value] |= earlier[from];
    values[value].rank = static_cast<std::uint32_t>(earlier[value].count() - 1);
    if (earlier[from][value]) values[value].stage = stage = std::min(stage, value);
  }
}

std::size_t VisitOrder::stages(std::uint32_t cell) const {
  std::size_t count = 0;
  for (Code value = 0; value < values_[cell].size(); ++value) {
    if (values_[cell][value].stage == value) ++count;
  }
  return count;
}

void VisitOrder::lead_with(std::span<const std::uint32_t> weight) {
  leading_.clear();
  for (std::uint32_t cell = 0; cell < values_.size(); ++cell) {
    if (weight[cell] != 0 && stages(cell) > 1) leading_.push_back(cell);
  }
  std::ranges::stable_sort(leading_, std::greater(), [&](std::uint32_t cell) {
    return std::pair(weight[cell], stages(cell));
  });
  leading_.resize(std::min(leading_.size(), kLeadingCells));
}

std::uint32_t VisitOrder::rank(StateView shared) const {
  std::uint32_t sum = 0;
  for (std::uint32_t cell = 0; cell < values_.size(); ++cell) {
    if (shared[cell] < values_[cell].size()) sum += values_[cell][shared[cell]].rank;
  }
  return sum;
}

std::uint32_t VisitOrder::place(std::uint32_t cell, Code value) const {
  if (value >= values_[cell].size()) return kMostRankedValues * kMostRankedValues;
  return values_[cell][value].rank * kMostRankedValues + values_[cell][value].stage;
}

VisitOrder::Key VisitOrder::key(StateView shared) const {
  const std::scoped_lock lock(teaching_);
  Key key{};
  for (std::size_t i = 0; i < leading_.size(); ++i) {
    key.at(i) = place(leading_[i], shared[leading_[i]]);
  }
  key.back() = rank(shared);
  return key;
}

// Processes drift apart as a run goes on, so a later stage is taken to hold more work.
double VisitOrder::share_before(const Key& key, double part) const {
  if (leading_.empty()) return part;
  const std::uint32_t cell = leading_[0];
  double before = 0;
  double all = 0;
  for (Code value = 0; value < values_[cell].size(); ++value) {
    const double depth = values_[cell][value].rank + 1.0;
    all += depth * depth;
    if (place(cell, value) < key[0]) before += depth * depth;
    if (place(cell, value) == key[0]) before += depth * depth * part;
  }
  return before / all;
}

}  // namespace walsim::sim
