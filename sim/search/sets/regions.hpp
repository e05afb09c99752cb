// Divides the vectors among threads. A region is all that agree in the stages of the first leading
// cells. Few steps leave it, and it goes to the first thread that is idle once no region before it
// is being searched. Where values go round in circles, each thread gets some values of a cell that
// seldom changes, or else a hash divides the vectors.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>

#include "sim/search/sets/packed_sets.hpp"
#include "sim/search/sets/vectors.hpp"
#include "sim/search/sets/visit_order.hpp"

namespace walsim::sim {

// States on their way from one thread's diagram to another's.
struct Parcel {
  std::vector<State> vectors;
  PackedSets sets;
};

// For any thread. A region stays with the thread that first fetches it.
class Regions : Pinned {
 public:
  static constexpr std::size_t kCells = 3;
  using Id = std::array<Code, kCells>;

  // It goes by the vectors of a search so far, and by how often that has changed each cell.
  Regions(const VisitOrder& order, std::size_t threads, Vectors& sample,
          std::span<const std::uint64_t> changes);

  [[nodiscard]] Id region_of(StateView shared, Hash print) const;

  void post(const Id& region, Parcel parcel);

  // The parcels for the regions that `thread` has, or if it `is_idle` for a new one. It must have
  // posted its own.
  std::map<Id, std::vector<Parcel>> fetch(std::size_t thread, bool is_idle,
                                          const ValueOrder& ranks);

  // Whether all threads are idle, and nothing is posted.
  [[nodiscard]] bool are_exhausted() const;

 private:
  [[nodiscard]] bool comes_before(const Id& first, const Id& second) const;
  [[nodiscard]] std::optional<Id> next_for(const ValueOrder& ranks) const;

  const VisitOrder& order_;
  const ValueOrder ranks_;            // as they were, since a vector must stay in its region
  std::vector<std::uint32_t> cells_;  // empty if there is one region for each thread
  std::uint32_t divider_ = 0;
  std::vector<Code> shares_;  // by value of that cell; empty if the hash decides
  mutable std::mutex mutex_;
  std::map<Id, std::vector<Parcel>> posted_;
  std::map<Id, std::size_t> owners_;
  std::vector<std::vector<Id>> busy_with_;  // by thread: all that it has fetched since it was idle
  std::vector<bool> has_region_;
  std::chrono::steady_clock::time_point latest_start_ =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
};

}  // namespace walsim::sim
