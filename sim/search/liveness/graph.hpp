// A graph of states, and the walks in it that decide liveness. It knows nothing of cells.
#pragma once

#include <boost/range/irange.hpp>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/base/function_ref.hpp"
#include "sim/search/base/budget.hpp"

namespace walsim::sim {

using Vertex = std::uint32_t;
using ArcId = std::uint32_t;
using Walk = std::vector<ArcId>;

// Fairness is worked out on one bit for each process.
inline constexpr std::size_t kMostGraphProcesses = 64;

struct Arc {
  Vertex to = 0;
  std::uint8_t process = 0;
  bool timeout = false;
};

// Vertex 0 is the start. Every vertex can be reached from it, and none sooner than a lower one.
struct Graph {
  [[nodiscard]] Vertex size() const { return static_cast<Vertex>(first_arc.size() - 1); }
  [[nodiscard]] auto arcs_of(Vertex from) const {
    return boost::irange(first_arc[from], first_arc[from + 1]);
  }

  std::vector<ArcId> first_arc{0};
  std::vector<Arc> arcs;
};

// Some vertices with the arcs between them. Without timeouts, a process that could only time out
// also counts as blocked.
struct Region {
  [[nodiscard]] bool allows(const Arc& arc) const { return with_timeouts || !arc.timeout; }
  [[nodiscard]] bool keeps(const Arc& arc) const {
    return allows(arc) && inside[arc.to] && (timers_run_out || !arc.timeout);
  }

  std::vector<bool> inside;
  bool with_timeouts = true;
  bool timers_run_out = true;  // if not, a timer is still owed its turn, but no loop gives it one
};

// A walk from the start, and one from its end back to there.
struct Lasso {
  Walk prefix;
  Walk loop;
};

// A walk from the start whose part within a region has `weight` arcs that count.
struct Stay {
  std::uint32_t weight = 0;
  Walk walk;
};

using ArcTest = FunctionRef<bool(Vertex from, const Arc& arc)>;

// Looks for walks in a graph, which must outlive it. Every function throws OutOfBudget.
class WalkFinder {
 public:
  WalkFinder(const Graph& graph, Budget& budget) : graph_(graph), budget_(budget) {}

  // A shortest walk to a vertex of the region from which no process can go on.
  [[nodiscard]] std::optional<Walk> dead_end(const Region& region) const;

  // A loop within the region in which each process takes a step or is blocked at some point.
  [[nodiscard]] std::optional<Lasso> fair_loop(const Region& region) const;

  // The same, but a loop with a timeout in it starves nobody: whoever is able to move at some point
  // of it would do so while the timer runs.
  [[nodiscard]] std::optional<Lasso> lasting_loop(Region region) const;

  // The greatest number of arcs that count on any walk through the region, the one that leaves it
  // included; or a loop with such an arc. The region must have its timeouts. A stay comes with its
  // walk only if it weighs at least `worth_a_walk`.
  struct Longest {
    Stay stay{};
    std::optional<Lasso> unbounded{};
  };
  [[nodiscard]] Longest longest_stay(const Region& region, ArcTest counts,
                                     std::uint32_t worth_a_walk = 0) const;

 private:
  using Processes = std::uint64_t;

  [[nodiscard]] Processes blocked_at(Vertex vertex, const Region& region) const;
  bool leave_out_starvation(Region& region) const;
  [[nodiscard]] std::optional<Walk> shortest(Vertex start, ArcTest may_take, ArcTest is_last) const;
  [[nodiscard]] Walk walk_between(Vertex start, Vertex end, ArcTest may_take) const;
  [[nodiscard]] Walk prefix_to(Vertex end) const;
  [[nodiscard]] Walk fair_tour(Vertex start, const Region& region, ArcTest may_take) const;

  const Graph& graph_;
  Budget& budget_;
};

}  // namespace walsim::sim
