// The nodes of decision diagrams, each kept once. Several threads may add to them at a time.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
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
  [[nodiscard]] std::uint32_t size() const { return end().nodes; }
  [[nodiscard]] std::size_t bytes() const { return end().place * sizeof(Branch); }

  // The rest are for one thread, while no other adds nodes.

  // From now on, make() takes the precautions that several threads need.
  void expect_threads();

  // Frees all but the sets that `for_each_root` visits, and renumbers those.
  using RootVisitor = FunctionRef<void(Set&)>;
  void collect(FunctionRef<void(RootVisitor)> for_each_root);

 private:
  struct End {
    Set place;
    std::uint32_t nodes;
  };

  struct Slot {
    std::uint32_t hash;
    Set set;
  };

  // One part of the hash table.
  struct alignas(64) Shard {
    explicit Shard(std::size_t size) : slots(size) {}
    void enter(Slot slot);

    HugeArray<Slot> slots;
    std::size_t used = 0;
    std::atomic_flag is_locked;
  };

  [[nodiscard]] End end() const;
  Set find_or_add(Shard& shard, std::uint32_t hash, std::span<const Branch> branches);
  void enter(Set set);
  void mark(Set set, std::vector<Set>& marks) const;

  const Budget& budget_;
  // Each node is {size, ordinal} and its branches, after all that they lead to.
  HugeArray<Branch> arena_;
  std::deque<Shard> shards_;
  std::size_t shard_mask_ = 0;
  alignas(64) std::atomic<std::uint64_t> end_;  // an End, so that one addition moves both parts
};

}  // namespace walsim::sim
