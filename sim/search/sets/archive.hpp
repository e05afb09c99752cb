// The states of vectors that the search has left behind, packed and out of the diagram. They take
// a fraction of the memory there, and cost the diagram's tables and collections nothing.
#pragma once

#include <vector>

#include "sim/search/sets/vectors.hpp"

namespace walsim::sim {

class Archive : Pinned {
 public:
  // How many vectors one stands for.
  using Orbit = FunctionRef<StateCount(VectorId)>;

  explicit Archive(Vectors& vectors) : vectors_(vectors) {}

  // The vector, with its sets in the diagram.
  Vectors::Entry& use(Diagram& diagram, VectorId id) {
    Vectors::Entry& entry = vectors_[id];
    if (entry.box != Vectors::kNoBox) unpack_box(diagram, entry.box);
    entry.last_used = round_;
    return entry;
  }

  // Packs those that `is_behind`, have no states waiting, and were not used since the last call.
  void put_away(Diagram& diagram, FunctionRef<bool(VectorId)> is_behind, Orbit orbit);

  // Those whose sets are in the diagram.
  std::span<const VectorId> unpacked();

  // Too few, unless no states are waiting.
  StateCount states(Diagram& diagram, Orbit orbit);

 private:
  // Nodes, each after those that it leads to, and then each vector with the number of its node.
  struct Box {
    std::vector<std::uint8_t> bytes;
    std::size_t codes = 0;
    std::size_t vectors = 0;
    StateCount states = 0;
  };

  void pack_box(Diagram& diagram, std::span<const VectorId> ids, Orbit orbit);
  void unpack_box(Diagram& diagram, std::uint32_t number);

  Vectors& vectors_;
  std::vector<Box> boxes_;
  std::vector<VectorId> unpacked_;
  VectorId listed_ = 0;  // vectors from here on are new, and not yet in unpacked_
  std::uint32_t round_ = 0;
};

}  // namespace walsim::sim
