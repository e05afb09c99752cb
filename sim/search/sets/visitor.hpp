// One thread of a search by sets. It expands the states of one vector at a time.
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
  // Only the first has the `budget`.
  Visitor(const Workshop& shop, Nodes& nodes, Frontier& frontier, Budget* budget);

  // False if no vector was waiting. `journal` may be null.
  bool visit_next(Journal* journal);

  void loosen(const Readers& readers) { loosening_.emplace(readers, diagram, moves); }

  // Call it when the nodes have been collected.
  void forget();

  Diagram diagram;
  Moves moves;
  Images images;
  std::optional<FailingState> failure;

 private:
  Set close(Set set);
  bool expand(Set input, Journal* journal);
  void deliver_in_order(std::span<const Write> writes, Set set, Journal* journal);
  void deliver(std::span<const Write> writes, Set set, Journal* journal);
  void find_failure(Set candidates);

  const Workshop& shop_;
  Frontier& frontier_;
  Exchange exchange_;
  std::optional<Loosening> loosening_;
  Frontier::Claim claim_;
  std::uint64_t patience_;  // the work after which a visit makes do with what it has
};

}  // namespace walsim::sim
