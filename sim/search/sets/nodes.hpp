// The nodes of decision diagrams, each kept once.
#pragma once

#include <cstdint>
#include <span>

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

// One thread's own. It throws OutOfBudget when it is full.
class Nodes : Pinned {
 public:
  explicit Nodes(const Budget& budget);

  // `branches` are in order of value, and none leads to kEmpty.
  Set make(std::span<const Branch> branches);

  [[nodiscard]] std::span<const Branch> branches(Set set) const {
    return {&arena_[set + 1], arena_[set].value};
  }

  // Numbers the nodes without gaps, from 0 to size() - 1.
  [[nodiscard]] std::uint32_t ordinal(Set set) const { return arena_[set].rest; }
  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return used_ * sizeof(Branch); }

  // Frees all but the sets that `for_each_root` visits, and renumbers those.
  using RootVisitor = FunctionRef<void(Set&)>;
  void collect(FunctionRef<void(RootVisitor)> for_each_root);

 private:
  struct Slot {
    std::uint32_t hash;
    Set set;
  };

  void enter(Slot slot);
  void grow_table();
  void mark(Set set, std::vector<Set>& marks) const;

  const Budget& budget_;
  // Each node is {size, ordinal} and its branches, after all that they lead to.
  HugeArray<Branch> arena_;
  std::size_t used_;
  std::uint32_t size_;
  HugeArray<Slot> table_;
};

}  // namespace walsim::sim
