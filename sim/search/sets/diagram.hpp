// Sets of tuples as hash-consed decision diagrams, with one level for each place in the tuple.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/search/sets/desk.hpp"
#include "sim/search/sets/nodes.hpp"

namespace walsim::sim {

using Tuples = FunctionRef<bool(std::span<const std::uint32_t>)>;

// One thread's own.
class Diagram : Pinned {
 public:
  Diagram(Budget& budget, Desk& desk);

  // `branches` are in order of value, and none leads to kEmpty.
  Set make(std::span<const Branch> branches);

  // The same in any order, and with values repeated. Leaves `branches` changed.
  Set gather(std::vector<Branch>& branches);

  // The tuples of `rest`, each with `head` in front.
  Set prepend(std::span<const std::uint32_t> head, Set rest = kUnit);

  [[nodiscard]] const Nodes& nodes() const { return nodes_; }
  [[nodiscard]] std::span<const Branch> branches(Set set) const { return nodes_.branches(set); }

  Set unite(Set a, Set b) {
    if (a == b || b == kEmpty) return a;
    return a == kEmpty ? b : merge(std::min(a, b), std::max(a, b));
  }
  Set subtract(Set a, Set b);
  bool includes(Set whole, Set part);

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

  // Nodes::collect(), which empties the cache.
  void collect(FunctionRef<void(Nodes::RootVisitor)> for_each_root);

  // Stands for the time spent, but is the same on every machine.
  [[nodiscard]] std::uint64_t work() const { return work_; }

 private:
  struct Memo {
    Hash operation;
    Set set;
    std::uint32_t result;
  };

  [[nodiscard]] std::size_t memo_place(Hash operation, Set set) const {
    return ((operation + (Hash{set} << 32U)) * 0x9E3779B97F4A7C15U >> 36U) & (memos_.size() - 1);
  }

  Set merge(Set a, Set b);
  Set make_from_stack(std::size_t base);
  void take_a_break();
  bool any_of(Set set, Tuples wanted, std::vector<std::uint32_t>& head) const;

  Budget& budget_;
  Desk& desk_;
  Nodes nodes_;
  std::uint64_t work_ = 0;
  std::uint64_t next_break_ = 0;
  HugeArray<Memo> memos_;
  std::vector<Branch> stack_;
  std::vector<StateCount> counts_;  // by ordinal; 0 if not yet known
};

}  // namespace walsim::sim
