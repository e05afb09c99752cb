// Breadth-first search, state by state, on several threads. It finds a shortest violation.
#pragma once

#include <atomic>
#include <deque>
#include <optional>
#include <vector>

#include "sim/search/explicit/finding.hpp"
#include "sim/search/explicit/fingerprint_set.hpp"
#include "sim/search/explicit/state_space.hpp"

namespace walsim::sim {

// For one run(). Only the calling thread learns edges and looks at the budget.
class BreadthFirst : Pinned {
 public:
  BreadthFirst(StateSpace& space, Budget& budget, unsigned threads);
  ~BreadthFirst();

  struct TooManyStates : std::exception {};

  // A violation is known to lie within `depth` steps, and is worth this many states.
  struct KnownViolation {
    std::size_t depth;
    std::size_t most_states;
  };

  // Throws OutOfBudget, or TooManyStates once it is clear that `known` is not worth reaching.
  std::optional<Finding> run(const State& start, std::optional<KnownViolation> known = {});

  [[nodiscard]] std::size_t states() const { return seen_.size(); }

 private:
  // How a state was first reached: from which state, by which of its successors.
  struct Link {
    std::uint32_t block = 0;
    std::uint32_t place : 8 = 0;
    std::uint32_t step : 24 = 0;
  };

  // Some states of one level. Only their links outlive it.
  struct Block {
    // Each state's fingerprint, and its first `slots` of varying_.
    std::vector<std::uint8_t> packed;
    std::size_t slots = 0;
    std::vector<Link> links;
  };

  struct Found {
    Fault failure;
    Link link;
    Hash content;  // of the state, whatever order its codes were given out in
  };

  class Worker;
  using BlockIds = std::vector<std::uint32_t>;

  void expand_in_parallel(BlockIds level);
  void expand_suspects(const BlockIds& suspects);
  void share_out(const BlockIds& level, std::atomic<std::size_t>& taken);
  BlockIds adopt(std::vector<Block> Worker::*output);
  void note_writes();
  void grow();
  Finding trace_back(State state, const Found& found);

  FingerprintSet seen_;
  StateSpace& space_;
  Budget& budget_;
  std::size_t threads_;
  std::vector<std::uint32_t> varying_;  // the slots that some step is known to change
  std::vector<bool> varies_;            // by cell
  std::size_t edges_noted_ = 0;
  std::deque<Block> blocks_;
  std::vector<Worker> workers_;
  std::optional<Found> found_;
};

}  // namespace walsim::sim
