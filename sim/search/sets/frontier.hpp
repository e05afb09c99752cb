// One thread's vectors: which have states that are yet to be expanded, and whose turn it is.
#pragma once

#include <optional>
#include <queue>
#include <set>
#include <tuple>

#include "sim/search/sets/archive.hpp"
#include "sim/search/sets/moves.hpp"
#include "sim/search/sets/regions.hpp"

namespace walsim::sim {

class Frontier : Pinned {
 public:
  // Without `regions`, all vectors are its own.
  Frontier(const Workshop& shop, Diagram& diagram, Regions* regions);

  // The next vector with states waiting, which it puts in `shared`.
  std::optional<VectorId> next(State& shared);
  Vectors::Entry& use(VectorId id) { return archive_.use(id); }

  // Gives `set` to the vector that `writes` make of `shared`, whose fingerprint is `print`. Says
  // which that is, unless it has expanded all of those states already.
  std::optional<VectorId> deliver(StateView shared, Hash print, std::span<const Write> writes,
                                  Set set);

  // Posts what has been delivered to others' regions, and takes in what `thread` is to have.
  void exchange(std::size_t thread);

  [[nodiscard]] bool empty() const { return queue_.empty(); }
  [[nodiscard]] const ValueOrder::Key& latest_key() const { return key_; }
  [[nodiscard]] Vectors& vectors() { return vectors_; }
  StateCount states();

  // By cell: how many deliveries have changed it.
  [[nodiscard]] std::span<const std::uint64_t> changes() const { return changes_; }

  // Archives what the search has left behind. Returns the vectors that are not archived.
  std::span<const VectorId> put_away();

 private:
  struct Turn {
    ValueOrder::Key key;
    VectorId vector;
    std::uint64_t ticket;  // among equal keys, the first to come goes first
    bool operator<(const Turn& other) const {
      return std::tie(key, ticket) > std::tie(other.key, other.ticket);
    }
  };

  void enqueue(VectorId id, StateView shared);
  void post();
  StateCount orbit(VectorId id);

  const Workshop& shop_;
  Diagram& diagram_;
  Regions* regions_;
  Vectors vectors_;
  Archive archive_{diagram_, vectors_};
  std::vector<std::uint64_t> changes_;
  ValueOrder ranks_{};
  std::priority_queue<Turn> queue_;
  std::uint64_t tickets_ = 0;
  ValueOrder::Key key_{};  // of the latest turn
  State scratch_;
  std::set<Regions::Id> own_;
  std::map<Regions::Id, std::vector<VectorId>> outgoing_;
  Packer packer_;
};

}  // namespace walsim::sim
