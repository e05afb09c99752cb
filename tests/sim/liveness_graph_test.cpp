// The walks that decide liveness, against brute force, on generated graphs.
#include <gtest/gtest.h>

#include <algorithm>
#include <boost/algorithm/cxx11/any_of.hpp>
#include <set>

#include "sim/base/random.hpp"
#include "sim/search/liveness/graph.hpp"

namespace walsim::sim {
namespace {

constexpr std::uint64_t kGraphs = 4000;
constexpr unsigned kProcesses = 3;
constexpr unsigned kEveryone = (1U << kProcesses) - 1;

// Numbers the vertices as a breadth-first search would.
Graph random_graph(Random& random) {
  const Vertex most = 1 + random.below(8);
  const bool few_loops = random.below(2) == 0;  // or hardly any would have a bound
  Graph graph;
  for (Vertex seen = 1; graph.size() < seen;) {
    for (std::uint32_t left = random.below(4) + random.below(2); left > 0; --left) {
      const Vertex to = seen < most && random.below(2) == 0 ? seen++ : random.below(seen);
      if (few_loops && to <= graph.size() && random.below(8) != 0) continue;
      graph.arcs.push_back(
          {to, static_cast<std::uint8_t>(random.below(kProcesses)), random.below(5) == 0});
    }
    graph.first_arc.push_back(static_cast<ArcId>(graph.arcs.size()));
  }
  return graph;
}

struct Case {
  explicit Case(std::uint64_t seed) : random(seed), graph(random_graph(random)) {
    for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
      region.inside.push_back(random.below(3) != 0);
      counted.push_back(random.below(kEveryone + 1) & random.below(kEveryone + 1));
    }
    region.with_timeouts = random.below(2) == 0;
  }

  [[nodiscard]] bool usable(const Arc& arc) const { return !arc.timeout || region.with_timeouts; }
  [[nodiscard]] bool counts(Vertex from, const Arc& arc) const {
    return (counted[from] >> arc.process & 1U) != 0;
  }

  [[nodiscard]] unsigned blocked(Vertex vertex) const {
    unsigned processes = kEveryone;
    for (const ArcId id : graph.arcs_of(vertex)) {
      if (usable(graph.arcs[id])) processes &= ~(1U << graph.arcs[id].process);
    }
    return processes;
  }

  [[nodiscard]] unsigned ready(Vertex vertex) const {
    unsigned processes = 0;
    for (const ArcId id : graph.arcs_of(vertex)) {
      if (!graph.arcs[id].timeout) processes |= 1U << graph.arcs[id].process;
    }
    return processes;
  }

  [[nodiscard]] bool has_lasting_loop_at(Vertex start) const {
    // The end, who was blocked, who has moved, who could have, and whether a timer ran out.
    using Summary = std::tuple<Vertex, unsigned, unsigned, unsigned, bool>;
    std::set<Summary> reached;
    for (std::vector<Summary> open{{start, 0, 0, 0, false}}; !open.empty();) {
      const auto [from, waited, moved, able, timed] = open.back();
      open.pop_back();
      if (from == start && moved != 0 && (waited | moved) == kEveryone &&
          (!timed || (able & ~moved) == 0)) {
        return true;
      }
      for (const ArcId id : graph.arcs_of(from)) {
        const Arc& arc = graph.arcs[id];
        const Summary next{arc.to, waited | blocked(from), moved | 1U << arc.process,
                           able | ready(from), timed || arc.timeout};
        if (region.inside[arc.to] && reached.insert(next).second) open.push_back(next);
      }
    }
    return false;
  }

  // Tries every walk from `start`, told apart by its end and by whom it has treated fairly.
  [[nodiscard]] bool has_fair_loop_at(Vertex start) const {
    std::set<std::pair<Vertex, unsigned>> reached;
    for (std::vector<std::pair<Vertex, unsigned>> open{{start, 0}}; !open.empty();) {
      const auto [from, treated] = open.back();
      open.pop_back();
      for (const ArcId id : graph.arcs_of(from)) {
        const Arc& arc = graph.arcs[id];
        const std::pair next{arc.to, treated | blocked(from) | 1U << arc.process};
        if (usable(arc) && region.inside[arc.to] && reached.insert(next).second) {
          open.push_back(next);
        }
      }
    }
    return reached.contains({start, kEveryone});
  }

  // The heaviest walk of at most `length` arcs that all begin in the region.
  [[nodiscard]] std::uint32_t heaviest(unsigned length) const {
    std::vector<std::uint32_t> best(graph.size());
    for (unsigned round = 0; round < length; ++round) {
      const std::vector<std::uint32_t> shorter = best;
      for (Vertex from = 0; from < graph.size(); ++from) {
        if (!region.inside[from]) continue;
        for (const ArcId id : graph.arcs_of(from)) {
          const Arc& arc = graph.arcs[id];
          best[from] = std::max(best[from], shorter[arc.to] + (counts(from, arc) ? 1 : 0));
        }
      }
    }
    return std::ranges::max(best);
  }

  // The vertices of a walk, the first included.
  [[nodiscard]] std::vector<Vertex> visits(Vertex start, const Walk& walk) const {
    std::vector<Vertex> vertices{start};
    for (const ArcId id : walk) {
      EXPECT_TRUE(boost::algorithm::any_of_equal(graph.arcs_of(vertices.back()), id));
      vertices.push_back(graph.arcs[id].to);
    }
    return vertices;
  }

  // The vertices of the loop, which must close and stay in the region.
  [[nodiscard]] std::vector<Vertex> visits(const Lasso& lasso) const {
    std::vector<Vertex> vertices = visits(visits(0, lasso.prefix).back(), lasso.loop);
    EXPECT_FALSE(lasso.loop.empty());
    EXPECT_EQ(vertices.front(), vertices.back());
    for (const Vertex vertex : vertices) EXPECT_TRUE(region.inside[vertex]);
    return vertices;
  }

  // What counts of the walk since it last entered the region.
  [[nodiscard]] std::uint32_t weight(const std::vector<Vertex>& vertices, const Walk& walk) const {
    std::uint32_t sum = 0;
    for (std::size_t i = 0; i < walk.size(); ++i) {
      if (counts(vertices[i], graph.arcs[walk[i]])) ++sum;
      if (!region.inside[vertices[i]]) sum = 0;
    }
    return sum;
  }

  Random random;
  Graph graph;
  Region region;
  std::vector<unsigned> counted;
};

class GeneratedGraphs : public testing::Test {
 protected:
  // `check` says whether the case had what it looks for. Both answers must be common.
  void for_each_case(FunctionRef<bool(Case&, const WalkFinder&)> check) {
    std::uint64_t found = 0;
    for (std::uint64_t seed = 0; seed < kGraphs && !HasFailure(); ++seed) {
      SCOPED_TRACE(seed);
      Case each(seed);
      if (check(each, WalkFinder(each.graph, budget_))) ++found;
    }
    EXPECT_GT(found, kGraphs / 10);
    EXPECT_LT(found, kGraphs / 10 * 9);
  }

 private:
  SearchOptions options_;
  Budget budget_{options_};
};

TEST_F(GeneratedGraphs, DeadEndsMatchBruteForce) {
  for_each_case([](Case& each, const WalkFinder& walks) {
    const auto is_dead = [&](Vertex vertex) {
      return each.region.inside[vertex] && each.blocked(vertex) == kEveryone;
    };
    const std::optional<Walk> walk = walks.dead_end(each.region);
    EXPECT_EQ(walk.has_value(),
              boost::algorithm::any_of(boost::irange(0U, each.graph.size()), is_dead));
    EXPECT_TRUE(!walk || is_dead(each.visits(0, *walk).back()));
    return walk.has_value();
  });
}

TEST_F(GeneratedGraphs, FairLoopsMatchBruteForce) {
  for_each_case([](Case& each, const WalkFinder& walks) {
    const std::optional<Lasso> lasso = walks.fair_loop(each.region);
    EXPECT_EQ(lasso.has_value(),
              boost::algorithm::any_of(boost::irange(0U, each.graph.size()),
                                       [&](Vertex start) { return each.has_fair_loop_at(start); }));
    if (!lasso) return false;
    unsigned treated = 0;
    for (const Vertex vertex : each.visits(*lasso)) treated |= each.blocked(vertex);
    for (const ArcId id : lasso->loop) {
      EXPECT_TRUE(each.usable(each.graph.arcs[id]));
      treated |= 1U << each.graph.arcs[id].process;
    }
    EXPECT_EQ(treated, kEveryone);
    return true;
  });
}

TEST_F(GeneratedGraphs, LastingLoopsMatchBruteForce) {
  int only_by_starvation = 0;
  for_each_case([&](Case& each, const WalkFinder& walks) {
    each.region.with_timeouts = true;
    const bool found = walks.lasting_loop(each.region).has_value();
    EXPECT_EQ(found,
              boost::algorithm::any_of(boost::irange(0U, each.graph.size()), [&](Vertex start) {
                return each.has_lasting_loop_at(start);
              }));
    if (!found && walks.fair_loop(each.region)) ++only_by_starvation;
    return found;
  });
  EXPECT_GT(only_by_starvation, 0);
}

TEST_F(GeneratedGraphs, BoundsMatchBruteForce) {
  for_each_case([](Case& each, const WalkFinder& walks) {
    each.region.with_timeouts = true;
    const auto counts = [&](Vertex from, const Arc& arc) { return each.counts(from, arc); };
    const auto [stay, unbounded] = walks.longest_stay(each.region, counts);
    // Without a loop that counts, no walk weighs more than there are vertices.
    const Vertex size = each.graph.size();
    const std::uint32_t heaviest = each.heaviest(size * (size + 2));
    EXPECT_EQ(unbounded.has_value(), heaviest > size);
    if (unbounded) {
      EXPECT_GT(each.weight(each.visits(*unbounded), unbounded->loop), 0);
      return false;
    }
    EXPECT_EQ(stay.weight, heaviest);
    EXPECT_EQ(each.weight(each.visits(0, stay.walk), stay.walk), heaviest);
    return heaviest > 0;
  });
}

}  // namespace
}  // namespace walsim::sim
