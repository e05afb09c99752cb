#include "sim/search/sets/visit_order.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>

namespace walsim::sim {
namespace {

// The closure is quadratic in this. Further values go unranked, which only costs visits.
constexpr std::uint32_t kMostRankedValues = 4096;

}  // namespace

VisitOrder::VisitOrder(std::size_t cells)
    : earlier_(cells), ranks_{std::vector<std::vector<ValueOrder::Value>>(cells)} {}

VisitOrder::~VisitOrder() = default;

void VisitOrder::note_change(std::uint32_t cell, Code from, Code to) {
  const std::size_t needed = std::size_t{std::max(from, to)} + 1;
  if (needed > kMostRankedValues) return;
  std::vector<boost::dynamic_bitset<>>& earlier = earlier_[cell];
  std::vector<ValueOrder::Value>& values = ranks_.values[cell];
  if (needed <= earlier.size() && earlier[to][from]) return;
  const std::scoped_lock lock(teaching_);
  ++revision_;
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

void VisitOrder::lead_with(std::span<const std::uint32_t> weight) {
  ++revision_;
  std::vector<std::uint32_t>& leading = ranks_.leading;
  leading.clear();
  for (std::uint32_t cell = 0; cell < earlier_.size(); ++cell) {
    if (weight[cell] != 0 && ranks_.stages(cell) > 1) leading.push_back(cell);
  }
  std::ranges::stable_sort(leading, std::greater(), [&](std::uint32_t cell) {
    return std::pair(weight[cell], ranks_.stages(cell));
  });
  leading.resize(std::min(leading.size(), ValueOrder::kLeadingCells));
}

void VisitOrder::update(ValueOrder& copy) const {
  if (copy.revision == revision_) return;
  const std::scoped_lock lock(teaching_);
  copy = ranks_;
  copy.revision = revision_;
}

bool VisitOrder::leads_to(std::uint32_t cell, Code from, Code to) const {
  const std::scoped_lock lock(teaching_);
  return from == to || (std::max(from, to) < earlier_[cell].size() && earlier_[cell][to][from]);
}

std::size_t ValueOrder::stages(std::uint32_t cell) const {
  std::size_t count = 0;
  for (Code value = 0; value < values[cell].size(); ++value) {
    if (values[cell][value].stage == value) ++count;
  }
  return count;
}

std::uint32_t ValueOrder::rank(StateView shared) const {
  std::uint32_t sum = 0;
  for (std::uint32_t cell = 0; cell < values.size(); ++cell) {
    if (shared[cell] < values[cell].size()) sum += values[cell][shared[cell]].rank;
  }
  return sum;
}

std::uint32_t ValueOrder::place(std::uint32_t cell, Code value) const {
  if (value >= values[cell].size()) return kMostRankedValues * kMostRankedValues;
  return values[cell][value].rank * kMostRankedValues + values[cell][value].stage;
}

ValueOrder::Key ValueOrder::key(StateView shared) const {
  Key key{};
  for (std::size_t i = 0; i < leading.size(); ++i) {
    key.at(i) = place(leading[i], shared[leading[i]]);
  }
  key.back() = rank(shared);
  return key;
}

// Processes drift apart as a run goes on, so a later stage is taken to hold more work.
double ValueOrder::share_before(const Key& key, double part) const {
  if (leading.empty()) return part;
  const std::uint32_t cell = leading[0];
  double before = 0;
  double all = 0;
  for (Code value = 0; value < values[cell].size(); ++value) {
    const double depth = values[cell][value].rank + 1.0;
    all += depth * depth;
    if (place(cell, value) < key[0]) before += depth * depth;
    if (place(cell, value) == key[0]) before += depth * depth * part;
  }
  return before / all;
}

}  // namespace walsim::sim
