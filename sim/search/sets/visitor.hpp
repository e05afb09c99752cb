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
  // Both `regions` and `readers` may be null. It collects no less garbage than `least_garbage`.
  Visitor(const Workshop& shop, Regions* regions, const Readers* readers,
          std::size_t least_garbage);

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
  State shared_;            // of the vector in hand
  std::uint64_t patience_;  // the work after which a visit makes do with what it has
  std::size_t least_garbage_;
  std::size_t next_collection_;
};

}  // namespace walsim::sim
