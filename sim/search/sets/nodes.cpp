#include "sim/search/sets/nodes.hpp"

#include <algorithm>
#include <cstring>
#include <thread>

namespace walsim::sim {
namespace {

constexpr std::size_t kFirstSlots = std::size_t{1} << 12U;
constexpr std::size_t kShardsForThreads = 32;
constexpr std::uint32_t kFixedNodes = 2;  // kEmpty and kUnit
constexpr std::uint64_t kOneNode = std::uint64_t{1} << 32U;

// Address space only. It is reserved at once, so that branches never move during an operation. The
// top is left free, so that no place wraps round before its thread finds the arena full.
std::size_t arena_size(const Budget& budget) {
  const std::uint64_t bytes = std::min(budget.most_bytes(), available_bytes()) / 4 * 3;
  return std::clamp<std::size_t>(bytes / sizeof(Branch), kFirstSlots, UINT32_MAX / 8 * 7);
}

// The low half picks the slot, and the high half the shard.
Hash hash_of(std::span<const Branch> branches) {
  return mix_bytes(0, branches.data(), branches.size_bytes());
}

class SpinGuard : Pinned {
 public:
  explicit SpinGuard(std::atomic_flag& flag) : flag_(flag) {
    while (flag_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  }
  ~SpinGuard() { flag_.clear(std::memory_order_release); }

 private:
  std::atomic_flag& flag_;
};

}  // namespace

Nodes::Nodes(const Budget& budget)
    : budget_(budget), arena_(arena_size(budget)), end_(kFixedNodes * (kOneNode + 1)) {
  arena_[kUnit] = {0, kUnit};
  shards_.emplace_back(kFirstSlots);
}

Nodes::End Nodes::end() const {
  const std::uint64_t both = end_.load(std::memory_order_relaxed);
  return {static_cast<Set>(both), static_cast<std::uint32_t>(both / kOneNode)};
}

Set Nodes::make(std::span<const Branch> branches) {
  if (branches.empty()) return kEmpty;
  const Hash hash = hash_of(branches);
  Shard& shard = shards_[hash >> 32U & shard_mask_];
  if (shard_mask_ == 0) return find_or_add(shard, static_cast<std::uint32_t>(hash), branches);
  const SpinGuard guard(shard.is_locked);
  return find_or_add(shard, static_cast<std::uint32_t>(hash), branches);
}

Set Nodes::find_or_add(Shard& shard, std::uint32_t hash, std::span<const Branch> branches) {
  const std::size_t mask = shard.slots.size() - 1;
  for (std::size_t place = hash & mask; shard.slots[place].set != kEmpty;
       place = (place + 1) & mask) {
    const Slot slot = shard.slots[place];
    if (slot.hash == hash && arena_[slot.set].value == branches.size() &&
        std::memcmp(&arena_[slot.set + 1], branches.data(), branches.size_bytes()) == 0) {
      return slot.set;
    }
  }
  const std::uint64_t taken =
      end_.fetch_add(kOneNode + branches.size() + 1, std::memory_order_relaxed);
  const auto set = static_cast<Set>(taken);
  if (set + branches.size() + 1 >= arena_.size()) budget_.run_out_of_memory();
  arena_[set] = {static_cast<std::uint32_t>(branches.size()),
                 static_cast<std::uint32_t>(taken / kOneNode)};
  std::memcpy(&arena_[set + 1], branches.data(), branches.size_bytes());
  shard.enter({hash, set});
  return set;
}

void Nodes::Shard::enter(Slot slot) {
  if (used == slots.size() / 2) {
    make_room(2 * slots.size() * sizeof(Slot));
    const HugeArray<Slot> old = std::exchange(slots, HugeArray<Slot>(2 * slots.size()));
    used = 0;
    for (const Slot known : old.all()) {
      if (known.set != kEmpty) enter(known);
    }
  }
  std::size_t place = slot.hash & (slots.size() - 1);
  while (slots[place].set != kEmpty) place = (place + 1) & (slots.size() - 1);
  slots[place] = slot;
  ++used;
}

void Nodes::enter(Set set) {
  const Hash hash = hash_of(branches(set));
  shards_[hash >> 32U & shard_mask_].enter({static_cast<std::uint32_t>(hash), set});
}

void Nodes::expect_threads() {
  const std::size_t slots = std::max(shards_.front().slots.size() / kShardsForThreads, kFirstSlots);
  shards_.clear();
  while (shards_.size() < kShardsForThreads) shards_.emplace_back(slots);
  shard_mask_ = kShardsForThreads - 1;
  for (Set set = kFixedNodes; set < end().place; set += arena_[set].value + 1) enter(set);
}

void Nodes::mark(Set set, std::vector<Set>& marks) const {
  if (std::exchange(marks[ordinal(set)], set) == set) return;
  for (const Branch branch : branches(set)) mark(branch.rest, marks);
}

// Nodes slide down in order. Branches are first made to hold ordinals, since a header that has
// moved can no longer be asked for its own.
void Nodes::collect(FunctionRef<void(RootVisitor)> for_each_root) {
  std::vector<Set> places(size());  // by old ordinal: where a live node is
  places[kUnit] = kUnit;
  for_each_root([&](Set& root) {
    mark(root, places);
    root = ordinal(root);
  });
  const std::span<Set> nodes = std::span(places).subspan(kFixedNodes);
  for (const Set set : nodes) {
    for (std::uint32_t i = 1; i <= arena_[set].value; ++i) {
      arena_[set + i].rest = ordinal(arena_[set + i].rest);
    }
  }
  for (Shard& shard : shards_) {
    std::ranges::fill(shard.slots.all(), Slot{});
    shard.used = 0;
  }
  End end{kFixedNodes, kFixedNodes};
  for (Set& set : nodes) {
    if (set == kEmpty) continue;
    const auto old = branches(set);
    set = end.place;
    arena_[end.place++] = {static_cast<std::uint32_t>(old.size()), end.nodes++};
    for (const Branch branch : old) arena_[end.place++] = {branch.value, places[branch.rest]};
    enter(set);
  }
  end_ = end.nodes * kOneNode + end.place;
  for_each_root([&](Set& root) { root = places[root]; });
}

}  // namespace walsim::sim
