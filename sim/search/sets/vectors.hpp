// The vectors of shared cells seen so far, each with its sets of process states.
#pragma once

#include <deque>
#include <vector>

#include "sim/search/explicit/state_space.hpp"
#include "sim/search/sets/diagram.hpp"

namespace walsim::sim {

using VectorId = std::uint32_t;

// One thread's own. Vectors are told apart by their fingerprints, and an entry never moves.
class Vectors : Pinned {
 public:
  static constexpr std::uint32_t kNoBox = UINT32_MAX;

  struct Entry {
    Hash print;                   // the fingerprint
    const std::uint8_t* packed;   // the codes of its cells
    Set expanded = kEmpty;        // states whose steps have been taken
    Set waiting = kEmpty;         // states that have been delivered since
    std::uint32_t box = kNoBox;   // where the archive has `expanded`
    std::uint32_t last_used = 0;  // in the archive's rounds
  };

  explicit Vectors(std::size_t width);

  // The vector that `writes` make of `shared`, whose fingerprint is `print`. Added if it is new.
  VectorId find(StateView shared, Hash print, std::span<const Write> writes);

  void load(VectorId id, State& shared) const;

  Entry& operator[](VectorId id) { return entries_[id]; }
  [[nodiscard]] std::deque<Entry>& all() { return entries_; }

 private:
  struct Slot {
    std::uint32_t tag;  // the top of the fingerprint
    VectorId id_plus_one;
  };

  const std::uint8_t* store(StateView shared, std::span<const Write> writes);
  void grow();

  std::deque<Entry> entries_;
  HugeArray<Slot> table_;
  std::vector<std::vector<std::uint8_t>> chunks_;
  std::size_t chunk_used_ = 0;
  State scratch_;
};

}  // namespace walsim::sim
