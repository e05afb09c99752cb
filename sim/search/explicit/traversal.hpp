// Goes through states breadth-first on one thread, for callers that pick which steps to follow.
#pragma once

#include <vector>

#include "sim/search/base/huge_array.hpp"
#include "sim/search/explicit/state_space.hpp"

namespace walsim::sim {

// States are numbered from 0 in the order in which they are first reached, and visited in that
// order. Of those that have been visited, only the fingerprints are kept.
class Traversal : Pinned {
 public:
  using Number = std::uint32_t;

  enum class Paths : bool { forgotten, kept };

  Traversal(StateSpace& space, Budget& budget, StateView start, Paths paths = Paths::forgotten);

  // Visits the next state, if there is one. Throws OutOfBudget.
  bool next();

  [[nodiscard]] Number here() const { return visited_ - 1; }
  [[nodiscard]] StateView state() const { return state_; }
  [[nodiscard]] const Successors& successors() const { return successors_; }

  // Follows one of the successors' steps, and returns the number of the state that it leads to.
  Number reach(std::size_t nth_step);

  // Follows each step of that process, or of any, that violates nothing.
  void reach_all(std::optional<ProcessId> only = {});

  // A shortest one from the start to here, if they are kept.
  [[nodiscard]] Path path() const;

 private:
  static constexpr unsigned kFirstBits = 8;

  struct [[gnu::packed]] Slot {
    Hash print;
    Number number_after;  // 0 in a free slot
  };

  Slot& place_of(Hash print);
  void grow();

  StateSpace& space_;
  Budget& budget_;
  HugeArray<Slot> slots_{std::size_t{1} << kFirstBits};
  unsigned shift_ = 64 - kFirstBits;
  Number reached_ = 1;
  Number visited_ = 0;
  std::vector<Code> level_;
  std::vector<Code> next_level_;
  std::size_t done_ = 0;                                 // of level_
  std::vector<std::pair<Number, const Edge*>> origins_;  // by state, or else empty
  StateView state_;
  Successors successors_;
  std::vector<Hash> prints_;  // of the states that those lead to
};

}  // namespace walsim::sim
