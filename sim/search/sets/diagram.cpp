#include "sim/search/sets/diagram.hpp"

#include <algorithm>
#include <bit>

namespace walsim::sim {
namespace {

// Operations in the cache. Loosening goes on with the next numbers.
constexpr Hash kUnite = Hash{1} << 32U;
constexpr Hash kSubtract = Hash{2} << 32U;
constexpr Hash kIncludes = Hash{3} << 32U;
constexpr std::uint64_t kWorkOfANode = 8;  // beside 1 for each branch
constexpr std::uint64_t kWorkBetweenBreaks = 16'384;

// A cache that fits the processor's own is worth more than one that forgets less.
std::size_t memos_for(std::size_t nodes) {
  constexpr std::size_t kLeast = std::size_t{1} << 12U;
  constexpr std::size_t kEnough = std::size_t{1} << 18U;
  constexpr std::size_t kMost = std::size_t{1} << 22U;
  const std::size_t ample = std::max(std::bit_ceil(2 * nodes), kLeast);
  return std::clamp(ample / 8, std::min(ample, kEnough), kMost);
}

}  // namespace

Diagram::Diagram(Budget& budget, Desk& desk)
    : budget_(budget), desk_(desk), nodes_(budget), memos_(memos_for(0)) {}

Set Diagram::make(std::span<const Branch> branches) {
  desk_.serve();
  work_ += kWorkOfANode + branches.size();
  if (work_ >= next_break_) take_a_break();
  return nodes_.make(branches);
}

void Diagram::take_a_break() {
  next_break_ = work_ + kWorkBetweenBreaks;
  desk_.is_first() ? budget_.check() : check_limits();
  const std::size_t size = memos_for(nodes_.size());
  if (size <= memos_.size()) return;
  make_room(size * sizeof(Memo));
  const HugeArray<Memo> known = std::exchange(memos_, HugeArray<Memo>(size));
  for (const Memo& memo : known.all()) {
    if (memo.set != kEmpty) memorize(memo.operation, memo.set, memo.result);
  }
}

void Diagram::collect(FunctionRef<void(Nodes::RootVisitor)> for_each_root) {
  std::ranges::fill(memos_.all(), Memo{});
  counts_ = std::vector<StateCount>();
  nodes_.collect(for_each_root);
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

bool Diagram::includes(Set whole, Set part) {
  if (whole == part || part == kEmpty) return true;
  if (branches(whole).size() < branches(part).size()) return false;
  if (const auto known = recall(kIncludes + part, whole)) return *known != 0;
  work_ += branches(whole).size();
  auto candidate = branches(whole).begin();
  const auto end = branches(whole).end();
  const bool all = std::ranges::all_of(branches(part), [&](Branch branch) {
    while (candidate != end && candidate->value < branch.value) ++candidate;
    return candidate != end && candidate->value == branch.value &&
           includes(candidate->rest, branch.rest);
  });
  return memorize(kIncludes + part, whole, all ? 1 : 0) != 0;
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
  const std::uint32_t ordinal = nodes_.ordinal(set);
  if (counts_.size() <= ordinal) counts_.resize(nodes_.size());
  if (counts_[ordinal] == 0) {
    StateCount sum = 0;
    for (const Branch branch : branches(set)) add_states(sum, count(branch.rest));
    counts_[ordinal] = sum;
  }
  return counts_[ordinal];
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

}  // namespace walsim::sim
