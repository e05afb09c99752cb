// The order in which the search by sets takes its vectors.
#pragma once

#include <array>
#include <atomic>
#include <boost/dynamic_bitset_fwd.hpp>
#include <cstdint>
#include <mutex>
#include <vector>

#include "sim/search/explicit/state_space.hpp"

namespace walsim::sim {

// What is known of the order of the cells' values. Values that lead to each other form a stage. A
// value's rank is the number of values that can lead to it, so no step lowers a vector's key. Taken
// by key, a vector has mostly received all its states before it is expanded.
struct ValueOrder {
  static constexpr std::size_t kLeadingCells = 8;

  // The stages of the leading cells, then the sum of all ranks. Vectors that agree in those cells
  // thus come together, and find each other's results in the diagram's cache.
  using Key = std::array<std::uint32_t, kLeadingCells + 1>;

  struct Value {
    std::uint32_t rank;
    Code stage;  // the least value in it
  };

  // Ranks only ever rise as more is learned.
  [[nodiscard]] std::uint32_t rank(StateView shared) const;
  [[nodiscard]] Key key(StateView shared) const;

  // The share of all the work that lies before the first leading cell's stage in `key`, plus `part`
  // of that stage's own.
  [[nodiscard]] double share_before(const Key& key, double part) const;

  [[nodiscard]] std::uint32_t place(std::uint32_t cell, Code value) const;
  [[nodiscard]] std::size_t stages(std::uint32_t cell) const;

  std::vector<std::vector<Value>> values;  // by cell and value
  std::vector<std::uint32_t> leading{};
  std::uint64_t revision = 0;
};

// Learns them. Only the first thread teaches it.
class VisitOrder : Pinned {
 public:
  explicit VisitOrder(std::size_t cells);
  ~VisitOrder();

  void note_change(std::uint32_t cell, Code from, Code to);

  // Picks the leading cells: those of most `weight`, and among equals those with the most stages.
  // A weight of 0 rules a cell out.
  void lead_with(std::span<const std::uint32_t> weight);

  [[nodiscard]] const ValueOrder& ranks() const { return ranks_; }

  // These two are for any thread.
  void update(ValueOrder& copy) const;
  [[nodiscard]] bool leads_to(std::uint32_t cell, Code from, Code to) const;

 private:
  std::vector<std::vector<boost::dynamic_bitset<>>> earlier_;  // by cell and value
  ValueOrder ranks_;
  std::atomic<std::uint64_t> revision_ = 1;
  mutable std::mutex teaching_;
};

}  // namespace walsim::sim
