#include "sim/search/sets/regions.hpp"

#include <algorithm>
#include <numeric>

namespace walsim::sim {
namespace {

// With fewer, the regions would mostly wait for each other.
constexpr std::size_t kLeastRegions = 64;

constexpr std::size_t kMostSampled = 20'000;
constexpr double kMostImbalance = 1.2;

// Deals out values, the commonest first, to whoever has least. Empty if that comes out uneven.
std::vector<Code> deal_values(const std::vector<double>& frequencies, std::size_t threads) {
  std::vector<Code> values(frequencies.size());
  std::iota(values.begin(), values.end(), 0);
  std::ranges::sort(values, std::greater(), [&](Code value) { return frequencies[value]; });
  std::vector<double> loads(threads);
  std::vector<Code> shares(values.size());
  for (const Code value : values) {
    const auto least = std::ranges::min_element(loads);
    *least += frequencies[value];
    shares[value] = static_cast<Code>(least - loads.begin());
  }
  const bool is_even = std::ranges::max(loads) * static_cast<double>(threads) <= kMostImbalance;
  return is_even ? shares : std::vector<Code>();
}

// By cell and value.
std::vector<std::vector<double>> frequencies_in(Vectors& vectors, std::size_t cells) {
  std::vector<std::vector<double>> frequencies(cells);
  const std::size_t samples = std::min(vectors.all().size(), kMostSampled);
  State shared;
  for (std::size_t i = 0; i < samples; ++i) {
    vectors.load(static_cast<VectorId>(i * vectors.all().size() / samples), shared);
    for (std::size_t cell = 0; cell < cells; ++cell) {
      if (shared[cell] >= frequencies[cell].size()) frequencies[cell].resize(shared[cell] + 1);
      frequencies[cell][shared[cell]] += 1 / static_cast<double>(samples);
    }
  }
  return frequencies;
}

}  // namespace

Regions::Regions(const VisitOrder& order, std::size_t threads, Vectors& sample,
                 std::span<const std::uint64_t> changes)
    : order_(order), ranks_(order.ranks()), busy_with_(threads), has_region_(threads) {
  std::size_t combinations = 1;
  for (const std::uint32_t cell :
       std::span(ranks_.leading).first(std::min(kCells, ranks_.leading.size()))) {
    cells_.push_back(cell);
    combinations *= ranks_.stages(cell);
  }
  if (combinations >= kLeastRegions) return;
  cells_.clear();
  const auto frequencies = frequencies_in(sample, changes.size());
  for (std::uint32_t cell = 0; cell < changes.size(); ++cell) {
    std::vector<Code> shares = deal_values(frequencies[cell], threads);
    if (shares.empty() || (!shares_.empty() && changes[cell] >= changes[divider_])) continue;
    divider_ = cell;
    shares_ = std::move(shares);
  }
}

Regions::Id Regions::region_of(StateView shared, Hash print) const {
  if (cells_.empty()) {
    const Code value = shared[divider_];
    if (value < shares_.size()) return {shares_[value]};
    return {static_cast<Code>((shares_.empty() ? print : value) % busy_with_.size())};
  }
  Id id{};
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    const std::vector<ValueOrder::Value>& values = ranks_.values[cells_[i]];
    const Code value = shared[cells_[i]];
    id.at(i) = value < values.size() ? values[value].stage : value;
  }
  return id;
}

void Regions::post(const Id& region, Parcel parcel) {
  const std::scoped_lock lock(mutex_);
  posted_[region].push_back(std::move(parcel));
}

bool Regions::comes_before(const Id& first, const Id& second) const {
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (!order_.leads_to(cells_[i], first.at(i), second.at(i))) return false;
  }
  return !cells_.empty();
}

// The first in the order of visits that has no owner and need not wait.
std::optional<Regions::Id> Regions::next_for(const ValueOrder& ranks) const {
  std::optional<std::pair<Id, Id>> best;  // places and stages
  for (const auto& entry : posted_) {
    const Id& id = entry.first;
    Id places{};
    for (std::size_t i = 0; i < cells_.size(); ++i) places.at(i) = ranks.place(cells_[i], id.at(i));
    const auto holds_it_up = [&](const std::vector<Id>& regions) {
      return std::ranges::any_of(regions, [&](const Id& other) { return comes_before(other, id); });
    };
    if ((best && best->first < places) || owners_.contains(id) ||
        std::ranges::any_of(busy_with_, holds_it_up))
      continue;
    best = {places, id};
  }
  return best ? std::optional(best->second) : std::nullopt;
}

std::map<Regions::Id, std::vector<Parcel>> Regions::fetch(std::size_t thread, bool is_idle,
                                                          const ValueOrder& ranks) {
  const std::scoped_lock lock(mutex_);
  if (is_idle) busy_with_[thread].clear();
  std::map<Id, std::vector<Parcel>> fetched;
  for (auto entry = posted_.begin(); entry != posted_.end();) {
    const auto owner = owners_.find(entry->first);
    const auto here = entry++;
    if (owner != owners_.end() && owner->second == thread) fetched.insert(posted_.extract(here));
  }
  // Each thread is to get one of the regions that are made for that, unless it never comes.
  const bool has_enough =
      cells_.empty() && has_region_[thread] && std::chrono::steady_clock::now() < latest_start_;
  const bool takes_another = is_idle && fetched.empty() && !has_enough;
  if (const std::optional<Id> next = takes_another ? next_for(ranks) : std::nullopt) {
    owners_[*next] = thread;
    has_region_[thread] = true;
    fetched.insert(posted_.extract(*next));
  }
  std::vector<Id>& busy = busy_with_[thread];
  for (const auto& [id, parcels] : fetched) {
    if (std::ranges::count(busy, id) == 0) busy.push_back(id);
  }
  return fetched;
}

bool Regions::are_exhausted() const {
  const std::scoped_lock lock(mutex_);
  return posted_.empty() && std::ranges::all_of(busy_with_, &std::vector<Id>::empty);
}

}  // namespace walsim::sim
