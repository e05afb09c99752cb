#include "sim/search/sets/nodes.hpp"

#include <algorithm>
#include <cstring>

namespace walsim::sim {
namespace {

constexpr std::size_t kFirstSlots = std::size_t{1} << 12U;
constexpr std::uint32_t kFixedNodes = 2;  // kEmpty and kUnit

// Address space only. It is reserved at once, so that branches never move during an operation.
std::size_t arena_size(const Budget& budget) {
  const std::uint64_t bytes = std::min(budget.most_bytes(), available_bytes()) / 4 * 3;
  return std::clamp<std::size_t>(bytes / sizeof(Branch), kFirstSlots, UINT32_MAX);
}

std::uint32_t hash_of(std::span<const Branch> branches) {
  return static_cast<std::uint32_t>(mix_bytes(0, branches.data(), branches.size_bytes()));
}

}  // namespace

Nodes::Nodes(const Budget& budget)
    : budget_(budget),
      arena_(arena_size(budget)),
      used_(kFixedNodes),
      size_(kFixedNodes),
      table_(kFirstSlots) {
  arena_[kUnit] = {0, kUnit};
}

Set Nodes::make(std::span<const Branch> branches) {
  if (branches.empty()) return kEmpty;
  const std::uint32_t hash = hash_of(branches);
  const std::size_t mask = table_.size() - 1;
  std::size_t place = hash & mask;
  for (; table_[place].set != kEmpty; place = (place + 1) & mask) {
    const Slot slot = table_[place];
    if (slot.hash == hash && arena_[slot.set].value == branches.size() &&
        std::memcmp(&arena_[slot.set + 1], branches.data(), branches.size_bytes()) == 0) {
      return slot.set;
    }
  }
  if (used_ + branches.size() + 1 >= arena_.size()) budget_.run_out_of_memory();
  const auto set = static_cast<Set>(used_);
  arena_[used_] = {static_cast<std::uint32_t>(branches.size()), size_++};
  std::memcpy(&arena_[used_ + 1], branches.data(), branches.size_bytes());
  used_ += branches.size() + 1;
  table_[place] = {hash, set};
  if (size_ > table_.size() / 2) grow_table();
  return set;
}

void Nodes::enter(Slot slot) {
  std::size_t place = slot.hash & (table_.size() - 1);
  while (table_[place].set != kEmpty) place = (place + 1) & (table_.size() - 1);
  table_[place] = slot;
}

void Nodes::grow_table() {
  make_room(2 * table_.size() * sizeof(Slot));
  const HugeArray<Slot> old = std::exchange(table_, HugeArray<Slot>(2 * table_.size()));
  for (const Slot slot : old.all()) {
    if (slot.set != kEmpty) enter(slot);
  }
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
  std::ranges::fill(table_.all(), Slot{});
  used_ = size_ = kFixedNodes;
  for (Set& set : nodes) {
    if (set == kEmpty) continue;
    const auto old = branches(set);
    set = static_cast<Set>(used_);
    arena_[used_++] = {static_cast<std::uint32_t>(old.size()), size_++};
    for (const Branch branch : old) arena_[used_++] = {branch.value, places[branch.rest]};
    enter({hash_of(branches(set)), set});
  }
  for_each_root([&](Set& root) { root = places[root]; });
}

}  // namespace walsim::sim
