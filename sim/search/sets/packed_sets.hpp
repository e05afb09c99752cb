// Sets outside any diagram, in a fraction of the memory.
#pragma once

#include <vector>

#include "sim/process/cell.hpp"
#include "sim/search/sets/diagram.hpp"

namespace walsim::sim {

struct PackedSets {
  // In the order in which they were packed.
  [[nodiscard]] std::vector<Set> unpack(Diagram& diagram) const;

  // Nodes, each after those that it leads to, and then the number of each set's node.
  std::vector<std::uint8_t> bytes;
  std::size_t codes = 0;
  std::size_t sets = 0;
};

// It keeps its table from one pack() to the next, so that a small pack costs little.
class Packer {
 public:
  PackedSets pack(const Nodes& nodes, std::span<const Set> sets);

 private:
  Code write(const Nodes& nodes, Set set);

  std::vector<Code> codes_;
  std::vector<Code> numbers_;           // by ordinal; 0 for a node that has not been written
  std::vector<std::uint32_t> written_;  // their ordinals
};

}  // namespace walsim::sim
