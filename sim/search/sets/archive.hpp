// The states of vectors that the search has left behind, packed and out of the diagram. They take
// a fraction of the memory there, and cost the diagram's tables and collections nothing.
#pragma once

#include <vector>

#include "sim/search/sets/packed_sets.hpp"
#include "sim/search/sets/vectors.hpp"

namespace walsim::sim {

// Vectors are packed together in a box, and the use of one unpacks them all.
class Archive : Pinned {
 public:
  // How many vectors one stands for.
  using Orbit = FunctionRef<StateCount(VectorId)>;

  Archive(Diagram& diagram, Vectors& vectors) : diagram_(diagram), vectors_(vectors) {}

  // The vector, with its sets in the diagram.
  Vectors::Entry& use(VectorId id) {
    Vectors::Entry& entry = vectors_[id];
    if (entry.box != Vectors::kNoBox) unpack_box(entry.box);
    entry.last_used = round_;
    return entry;
  }

  // Packs those that `is_behind`, have no states waiting, and were not used since the last call.
  void put_away(FunctionRef<bool(VectorId)> is_behind, Orbit orbit);

  // Those whose sets are in the diagram.
  std::span<const VectorId> unpacked();

  // Too few, unless no states are waiting.
  StateCount states(Orbit orbit);

 private:
  struct Box {
    std::vector<VectorId> vectors;
    PackedSets sets;
    StateCount states = 0;
  };

  void pack_box(std::span<const VectorId> ids, Orbit orbit);
  void unpack_box(std::uint32_t number);

  Diagram& diagram_;
  Vectors& vectors_;
  Packer packer_;
  std::vector<Box> boxes_;
  std::vector<VectorId> unpacked_;
  VectorId listed_ = 0;  // vectors from here on are new, and not yet in unpacked_
  std::uint32_t round_ = 0;
};

}  // namespace walsim::sim
