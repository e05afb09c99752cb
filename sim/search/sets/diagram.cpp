#include "sim/search/sets/diagram.hpp"

#include <algorithm>
#include <cstring>

namespace walsim::sim {
namespace {

constexpr std::size_t kFirstTableSize = std::size_t{1} << 12U;
constexpr std::uint32_t kFixedNodes = 2;  // kEmpty and kUnit
constexpr Hash kUnite = Hash{1} << 32U;
constexpr Hash kSubtract = Hash{2} << 32U;

// Address space only. It is reserved at once, so that branches never move during an operation.
std::size_t arena_size(const Budget& budget) {
  const std::uint64_t bytes = std::min(budget.most_bytes(), available_bytes()) / 4 * 3;
  return std::clamp<std::size_t>(bytes / sizeof(Branch), kFirstTableSize, UINT32_MAX);
}

// A cache that fits the processor's own is worth more than one that forgets less.
std::size_t memos_for(std::size_t table_size) {
  constexpr std::size_t kEnough = std::size_t{1} << 18U;
  constexpr std::size_t kMost = std::size_t{1} << 22U;
  return std::clamp(table_size / 8, std::min(table_size, kEnough), kMost);
}

std::uint32_t hash_of(std::span<const Branch> branches) {
  return static_cast<std::uint32_t>(mix_bytes(0, branches.data(), branches.size_bytes()));
}

}  // namespace

Diagram::Diagram(Budget& budget)
    : budget_(budget),
      arena_(arena_size(budget)),
      used_(kFixedNodes),
      nodes_(kFixedNodes),
      table_(kFirstTableSize),
      memos_(kFirstTableSize) {
  arena_[kUnit] = {0, kUnit};
}

Set Diagram::make(std::span<const Branch> branches) {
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
  budget_.tick();
  if (used_ + branches.size() + 1 >= arena_.size()) budget_.run_out_of_memory();
  const auto set = static_cast<Set>(used_);
  arena_[used_] = {static_cast<std::uint32_t>(branches.size()), nodes_++};
  std::memcpy(&arena_[used_ + 1], branches.data(), branches.size_bytes());
  used_ += branches.size() + 1;
  table_[place] = {hash, set};
  if (nodes_ > table_.size() / 2) grow_table();
  return set;
}

void Diagram::enter(Slot slot) {
  std::size_t place = slot.hash & (table_.size() - 1);
  while (table_[place].set != kEmpty) place = (place + 1) & (table_.size() - 1);
  table_[place] = slot;
}

void Diagram::grow_table() {
  const std::size_t size = table_.size() * 2;
  make_room(size * sizeof(Slot) + memos_for(size) * sizeof(Memo));
  const HugeArray<Slot> old = std::exchange(table_, HugeArray<Slot>(size));
  for (const Slot slot : old.all()) {
    if (slot.set != kEmpty) enter(slot);
  }
  if (memos_for(size) == memos_.size()) return;
  const HugeArray<Memo> known = std::exchange(memos_, HugeArray<Memo>(memos_for(size)));
  for (const Memo& memo : known.all()) {
    if (memo.set != kEmpty) memorize(memo.operation, memo.set, memo.result);
  }
}

Set Diagram::gather(std::vector<Branch>& branches) {
  const auto out_of_order = [](Branch a, Branch b) { return a.value >= b.value; };
  if (std::adjacent_find(branches.begin(), branches.end(), out_of_order) == branches.end())
    return make(branches);
  std::sort(branches.begin(), branches.end(), [](Branch a, Branch b) { return a.value < b.value; });
  std::size_t last = 0;
  for (std::size_t i = 1; i < branches.size(); ++i) {
    if (branches[i].value == branches[last].value) {
      branches[last].rest = unite(branches[last].rest, branches[i].rest);
    } else {
      branches[++last] = branches[i];
    }
  }
  return make(std::span(branches).first(last + 1));
}

Set Diagram::prepend(std::span<const std::uint32_t> head, Set rest) {
  for (auto value = head.rbegin(); value != head.rend() && rest != kEmpty; ++value) {
    const Branch branch{*value, rest};
    rest = make({&branch, 1});
  }
  return rest;
}

Set Diagram::make_from_stack(std::size_t base) {
  const Set set = make(std::span(stack_).subspan(base));
  stack_.resize(base);
  return set;
}

Set Diagram::merge(Set a, Set b) {
  if (const auto known = recall(kUnite + b, a)) return *known;
  const std::size_t base = stack_.size();
  const auto left = branches(a);
  const auto right = branches(b);
  auto l = left.begin();
  auto r = right.begin();
  while (l != left.end() && r != right.end()) {
    if (l->value != r->value) {
      stack_.push_back(l->value < r->value ? *l++ : *r++);
    } else {
      const Set rest = unite(l->rest, r++->rest);
      stack_.push_back({l++->value, rest});
    }
  }
  stack_.insert(stack_.end(), l, left.end());
  stack_.insert(stack_.end(), r, right.end());
  return memorize(kUnite + b, a, make_from_stack(base));
}

Set Diagram::subtract(Set a, Set b) {
  if (a == b) return kEmpty;
  if (a == kEmpty || b == kEmpty) return a;
  if (const auto known = recall(kSubtract + b, a)) return *known;
  const std::size_t base = stack_.size();
  const auto right = branches(b);
  auto r = right.begin();
  for (Branch branch : branches(a)) {
    while (r != right.end() && r->value < branch.value) ++r;
    if (r != right.end() && r->value == branch.value) branch.rest = subtract(branch.rest, r->rest);
    if (branch.rest != kEmpty) stack_.push_back(branch);
  }
  return memorize(kSubtract + b, a, make_from_stack(base));
}

bool Diagram::contains(Set set, std::span<const std::uint32_t> tuple) const {
  for (const std::uint32_t value : tuple) {
    const auto all = branches(set);
    const auto branch = std::ranges::lower_bound(all, value, {}, &Branch::value);
    if (branch == all.end() || branch->value != value) return false;
    set = branch->rest;
  }
  return set == kUnit;
}

StateCount Diagram::count(Set set) {
  if (set == kEmpty || set == kUnit) return set;
  if (counts_.size() < nodes_) counts_.resize(nodes_);
  if (counts_[ordinal(set)] == 0) {
    StateCount sum = 0;
    for (const Branch branch : branches(set)) sum += count(branch.rest);
    counts_[ordinal(set)] = sum;
  }
  return counts_[ordinal(set)];
}

bool Diagram::any_of(Set set, Tuples wanted) const {
  std::vector<std::uint32_t> head;
  return any_of(set, wanted, head);
}

bool Diagram::any_of(Set set, Tuples wanted, std::vector<std::uint32_t>& head) const {
  if (set == kUnit) return wanted(head);
  for (const Branch branch : branches(set)) {
    head.push_back(branch.value);
    if (any_of(branch.rest, wanted, head)) return true;
    head.pop_back();
  }
  return false;
}

void Diagram::mark(Set set, std::vector<Set>& marks) const {
  if (std::exchange(marks[ordinal(set)], set) == set) return;
  for (const Branch branch : branches(set)) mark(branch.rest, marks);
}

// Nodes slide down in order. Branches are first made to hold ordinals, since a header that has
// moved can no longer be asked for its own.
void Diagram::collect(FunctionRef<void(RootVisitor)> for_each_root) {
  counts_ = std::vector<StateCount>();
  std::vector<Set> places(nodes_);  // by old ordinal: where a live node is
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
  std::ranges::fill(memos_.all(), Memo{});
  used_ = nodes_ = kFixedNodes;
  for (Set& set : nodes) {
    if (set == kEmpty) continue;
    const auto old = branches(set);
    set = static_cast<Set>(used_);
    arena_[used_++] = {static_cast<std::uint32_t>(old.size()), nodes_++};
    for (const Branch branch : old) arena_[used_++] = {branch.value, places[branch.rest]};
    enter({hash_of(branches(set)), set});
  }
  for_each_root([&](Set& root) { root = places[root]; });
}

}  // namespace walsim::sim
