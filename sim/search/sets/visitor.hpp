// One thread of a search by sets, with a diagram of its own. It expands one vector at a time.
#pragma once

#include <optional>

#include "sim/search/sets/exchange.hpp"
#include "sim/search/sets/frontier.hpp"
#include "sim/search/sets/images.hpp"
#include "sim/search/sets/journal.hpp"
#include "sim/search/sets/loosening.hpp"

namespace walsim::sim {

struct FailingState {
  State state;
  Fault fault;
};

class alignas(64) Visitor : Pinned {
 public:
  struct Options {
    Regions* regions;        // null for the only thread
    const Readers* readers;  // null unless they are independent sets
    std::size_t least_garbage;

    // One vector may hold the whole search. Its closing is broken off after this much work, and
    // then after twice as much, to look for failures, count the states and free the garbage.
    std::uint64_t patience;
  };

  Visitor(const Workshop& shop, const Options& options);

  // Does nothing if no vector is waiting.
  void visit_next();

  // Stands for the time spent, but for learning. It is the same on every machine.
  [[nodiscard]] std::uint64_t work() const;

  Diagram diagram;
  Moves moves;
  Images images;
  Frontier frontier;
  std::optional<Journal> journal;
  std::optional<FailingState> failure;
  std::uint64_t visits = 0;

 private:
  Set close(Set set);
  bool expand(VectorId id, Set input);
  void deliver_in_order(VectorId from, std::span<const Write> writes, Set set);
  void deliver(VectorId from, std::span<const Write> writes, Set set);
  void find_failure(Set candidates);
  void tidy();

  const Workshop& shop_;
  Exchange exchange_;
  std::optional<Loosening> loosening_;
  State shared_;  // of the vector in hand
  Options options_;
  std::size_t next_collection_;
};

}  // namespace walsim::sim
