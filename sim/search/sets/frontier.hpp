// Which vectors have states that are yet to be expanded, and whose turn it is. For any thread.
#pragma once

#include <optional>
#include <queue>
#include <tuple>

#include "sim/search/sets/archive.hpp"
#include "sim/search/sets/moves.hpp"

namespace walsim::sim {

class Frontier : Pinned {
 public:
  // A vector that one thread has to itself, until it is released.
  struct Claim {
    VectorId vector = 0;
    Hash print = 0;
    State shared{};
    Set waiting = kEmpty;  // taken from the vector
    Set expanded = kEmpty;
  };

  explicit Frontier(const Workshop& shop);

  // False if no vector is waiting.
  bool claim(Diagram& diagram, Claim& claim);
  void release(const Claim& claim);

  // Gives `set` to the vector that `writes` make of the claimed one. Says which that is, unless it
  // has expanded all of those states already.
  std::optional<VectorId> deliver(Diagram& diagram, const Claim& from,
                                  std::span<const Write> writes, Set set);

  [[nodiscard]] bool is_exhausted() const;
  StateCount states(Diagram& diagram);
  [[nodiscard]] std::uint64_t claims() const { return claims_; }

  // The rest are for one thread, under the desk's lock or while no other works.

  [[nodiscard]] const VisitOrder::Key& latest_key() const { return key_; }
  [[nodiscard]] Vectors& vectors() { return vectors_; }

  // Archives what the search has left behind. Returns how many vectors are not archived.
  std::size_t put_away(Diagram& diagram);
  void for_each_root(Nodes::RootVisitor keep);

 private:
  struct Turn {
    VisitOrder::Key key;
    VectorId vector;
    std::uint64_t ticket;
    bool operator<(const Turn& other) const {
      return std::tie(key, ticket) > std::tie(other.key, other.ticket);
    }
  };

  StateCount orbit(VectorId id);

  const Workshop& shop_;
  Vectors vectors_;
  Archive archive_{vectors_};
  std::priority_queue<Turn> queue_;
  std::uint64_t tickets_ = 0;
  std::atomic<std::uint64_t> claims_ = 0;
  std::size_t unreleased_ = 0;
  VisitOrder::Key key_{};  // of the latest turn
  State scratch_;
};

}  // namespace walsim::sim
