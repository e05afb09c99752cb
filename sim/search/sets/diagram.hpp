// Sets of tuples as hash-consed decision diagrams, with one level for each place in the tuple.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/function_ref.hpp"
#include "sim/search/base/budget.hpp"
#include "sim/search/base/huge_array.hpp"

namespace walsim::sim {

// Equal sets are equal numbers. They stay valid until the next collect().
using Set = std::uint32_t;
inline constexpr Set kEmpty = 0;
inline constexpr Set kUnit = 1;  // holds only the tuple of no values

// The tuples that start with `value` and go on with one of `rest`.
struct Branch {
  std::uint32_t value;
  Set rest;
  bool operator==(const Branch&) const = default;
};

using Tuples = FunctionRef<bool(std::span<const std::uint32_t>)>;

class Diagram : Pinned {
 public:
  explicit Diagram(Budget& budget);

  // `branches` are in order of value, and none leads to kEmpty.
  Set make(std::span<const Branch> branches);

  // The same in any order, and with values repeated. Leaves `branches` changed.
  Set gather(std::vector<Branch>& branches);

  // The tuples of `rest`, each with `head` in front.
  Set prepend(std::span<const std::uint32_t> head, Set rest = kUnit);

  [[nodiscard]] std::span<const Branch> branches(Set set) const {
    return {&arena_[set + 1], arena_[set].value};
  }

  Set unite(Set a, Set b) {
    if (a == b || b == kEmpty) return a;
    return a == kEmpty ? b : merge(std::min(a, b), std::max(a, b));
  }
  Set subtract(Set a, Set b);

  [[nodiscard]] bool contains(Set set, std::span<const std::uint32_t> tuple) const;
  StateCount count(Set set);

  // Visits tuples until `wanted` accepts one, and says whether it did.
  [[nodiscard]] bool any_of(Set set, Tuples wanted) const;

  // A cache that may forget. `operation` is a hash of all that the result depends on beside `set`.
  [[nodiscard]] std::optional<std::uint32_t> recall(Hash operation, Set set) const {
    const Memo& memo = memos_[memo_place(operation, set)];
    if (memo.operation != operation || memo.set != set) return std::nullopt;
    return memo.result;
  }
  std::uint32_t memorize(Hash operation, Set set, std::uint32_t result) {
    memos_[memo_place(operation, set)] = {operation, set, result};
    return result;
  }

  [[nodiscard]] std::size_t bytes() const { return used_ * sizeof(Branch); }

  // Numbers the nodes without gaps, from 0 to nodes() - 1.
  [[nodiscard]] std::uint32_t ordinal(Set set) const { return arena_[set].rest; }
  [[nodiscard]] std::uint32_t nodes() const { return nodes_; }

  // Frees all but the sets that `for_each_root` visits, renumbers those, and empties the cache.
  using RootVisitor = FunctionRef<void(Set&)>;
  void collect(FunctionRef<void(RootVisitor)> for_each_root);

 private:
  struct Memo {
    Hash operation;
    Set set;
    std::uint32_t result;
  };

  struct Slot {
    std::uint32_t hash;
    Set set;
  };

  [[nodiscard]] std::size_t memo_place(Hash operation, Set set) const {
    return ((operation + (Hash{set} << 32U)) * 0x9E3779B97F4A7C15U >> 36U) & (memos_.size() - 1);
  }

  Set merge(Set a, Set b);
  Set make_from_stack(std::size_t base);
  void enter(Slot slot);
  void grow_table();
  bool any_of(Set set, Tuples wanted, std::vector<std::uint32_t>& head) const;
  void mark(Set set, std::vector<Set>& marks) const;

  Budget& budget_;
  // Each node is {size, ordinal} and its branches, after all that they lead to.
  HugeArray<Branch> arena_;
  std::size_t used_;
  std::uint32_t nodes_;
  HugeArray<Slot> table_;
  HugeArray<Memo> memos_;
  std::vector<Branch> stack_;
  std::vector<StateCount> counts_;  // by ordinal; 0 if not yet known
};

}  // namespace walsim::sim
