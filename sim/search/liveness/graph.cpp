#include "sim/search/liveness/graph.hpp"

#include <algorithm>
#include <deque>

#include "sim/search/liveness/components.hpp"

namespace walsim::sim {
namespace {

constexpr ArcId kNoArc = UINT32_MAX;

std::uint64_t bit_of(const Arc& arc) { return std::uint64_t{1} << arc.process; }

void append(Walk& walk, const Walk& more) { walk.insert(walk.end(), more.begin(), more.end()); }

Vertex source_of(const Graph& graph, ArcId id) {
  return static_cast<Vertex>(std::ranges::upper_bound(graph.first_arc, id) -
                             graph.first_arc.begin() - 1);
}

}  // namespace

WalkFinder::Processes WalkFinder::blocked_at(Vertex vertex, const Region& region) const {
  Processes blocked = ~Processes{0};
  for (const ArcId id : graph_.arcs_of(vertex)) {
    if (region.allows(graph_.arcs[id])) blocked &= ~bit_of(graph_.arcs[id]);
  }
  return blocked;
}

std::optional<Walk> WalkFinder::shortest(Vertex start, ArcTest may_take, ArcTest is_last) const {
  make_room(sizeof(ArcId) * std::uint64_t{graph_.size()});
  std::vector<ArcId> reached_by(graph_.size(), kNoArc);
  for (std::deque<Vertex> queue{start}; !queue.empty(); queue.pop_front()) {
    budget_.tick();
    const Vertex from = queue.front();
    for (const ArcId id : graph_.arcs_of(from)) {
      const Arc& arc = graph_.arcs[id];
      if (!may_take(from, arc)) continue;
      if (is_last(from, arc)) {
        Walk walk{id};
        for (Vertex at = from; at != start; at = source_of(graph_, walk.back())) {
          walk.push_back(reached_by[at]);
        }
        std::ranges::reverse(walk);
        return walk;
      }
      if (arc.to == start || reached_by[arc.to] != kNoArc) continue;
      reached_by[arc.to] = id;
      queue.push_back(arc.to);
    }
  }
  return std::nullopt;
}

Walk WalkFinder::walk_between(Vertex start, Vertex end, ArcTest may_take) const {
  if (start == end) return {};
  return shortest(start, may_take, [&](Vertex, const Arc& arc) { return arc.to == end; }).value();
}

Walk WalkFinder::prefix_to(Vertex end) const {
  return walk_between(0, end, [](Vertex, const Arc&) { return true; });
}

std::optional<Walk> WalkFinder::dead_end(const Region& region) const {
  for (Vertex vertex = 0; vertex < graph_.size(); ++vertex) {
    budget_.tick();
    if (region.inside[vertex] && ~blocked_at(vertex, region) == 0) return prefix_to(vertex);
  }
  return std::nullopt;
}

// Heads for the nearest chance to do right by a process, until none is left, and then for home.
Walk WalkFinder::fair_tour(Vertex start, const Region& region, ArcTest may_take) const {
  Processes served = blocked_at(start, region);
  const auto serves = [&](const Arc& arc) { return bit_of(arc) | blocked_at(arc.to, region); };
  const auto serves_another = [&](Vertex, const Arc& arc) { return (serves(arc) & ~served) != 0; };
  Walk tour;
  Vertex at = start;
  while (~served != 0) {
    append(tour, shortest(at, may_take, serves_another).value());
    served |= serves(graph_.arcs[tour.back()]);
    at = graph_.arcs[tour.back()].to;
  }
  append(tour, walk_between(at, start, may_take));
  return tour;
}

// One loop can visit all of a component, so under weak fairness there is no need to look at parts.
std::optional<Lasso> WalkFinder::fair_loop(const Region& region) const {
  const Components components = components_of(graph_, region, budget_);
  const auto within = [&](Vertex from, const Arc& arc) {
    return region.keeps(arc) && components.of[arc.to] == components.of[from];
  };
  std::vector<Processes> moving(components.count());
  std::vector<Processes> blocked(components.count());
  for (Vertex from = 0; from < graph_.size(); ++from) {
    if (!region.inside[from]) continue;
    budget_.tick();
    Processes movers = 0;
    for (const ArcId id : graph_.arcs_of(from)) {
      if (within(from, graph_.arcs[id])) movers |= bit_of(graph_.arcs[id]);
    }
    if (movers == 0) continue;
    moving[components.of[from]] |= movers;
    blocked[components.of[from]] |= blocked_at(from, region);
  }
  for (Vertex start = 0; start < graph_.size(); ++start) {
    if (!region.inside[start]) continue;
    const Component component = components.of[start];
    if (~(moving[component] | blocked[component]) != 0) continue;
    return Lasso{prefix_to(start), fair_tour(start, region, within)};
  }
  return std::nullopt;
}

// Takes out each vertex at which a process could move that never moves within its component.
// Returns whether there was one.
bool WalkFinder::leave_out_starvation(Region& region) const {
  const Components components = components_of(graph_, region, budget_);
  bool found = false;
  for (Component component = 0; component < components.count(); ++component) {
    Processes moving = 0;
    for (const Vertex from : components.members_of(component)) {
      budget_.tick();
      for (const ArcId id : graph_.arcs_of(from)) {
        if (components.of[graph_.arcs[id].to] == component) moving |= bit_of(graph_.arcs[id]);
      }
    }
    for (const Vertex from : components.members_of(component)) {
      if ((~blocked_at(from, {{}, false}) & ~moving) == 0) continue;
      region.inside[from] = false;
      found = true;
    }
  }
  return found;
}

std::optional<Lasso> WalkFinder::lasting_loop(Region region) const {
  const auto times_out = [&](ArcId id) { return graph_.arcs[id].timeout; };
  std::optional<Lasso> lasso = fair_loop(region);
  if (!lasso || std::ranges::none_of(lasso->loop, times_out)) return lasso;
  lasso = fair_loop({region.inside, true, false});
  if (lasso) return lasso;
  while (leave_out_starvation(region)) continue;
  return fair_loop(region);
}

WalkFinder::Longest WalkFinder::longest_stay(const Region& region, ArcTest counts,
                                             std::uint32_t worth_a_walk) const {
  const Components components = components_of(graph_, region, budget_);
  const auto within = [&](Vertex from, const Arc& arc) {
    return components.of[arc.to] == components.of[from];
  };
  std::vector<std::uint32_t> ahead(graph_.size());  // 0 outside the region
  const auto by_way_of = [&](Vertex from, const Arc& arc) {
    return ahead[arc.to] + (counts(from, arc) ? 1U : 0U);
  };

  for (Component component = 0; component < components.count(); ++component) {
    std::uint32_t most = 0;
    for (const Vertex from : components.members_of(component)) {
      budget_.tick();
      for (const ArcId id : graph_.arcs_of(from)) {
        const Arc& arc = graph_.arcs[id];
        if (counts(from, arc) && within(from, arc)) {
          Lasso lasso{prefix_to(from), {id}};
          append(lasso.loop, walk_between(arc.to, from, within));
          return {.unbounded = std::move(lasso)};
        }
        most = std::max(most, by_way_of(from, arc));
      }
    }
    for (const Vertex member : components.members_of(component)) ahead[member] = most;
  }

  // The lowest such vertex is one at which a shortest walk from the start enters the region.
  const auto entry = static_cast<Vertex>(std::ranges::max_element(ahead) - ahead.begin());
  Stay stay{ahead[entry], {}};
  if (stay.weight == 0 || stay.weight < worth_a_walk) return {stay};
  const auto loses_nothing = [&](Vertex from, const Arc& arc) {
    return by_way_of(from, arc) == ahead[from];
  };
  const auto nothing_ahead = [&](Vertex, const Arc& arc) { return ahead[arc.to] == 0; };
  stay.walk = prefix_to(entry);
  append(stay.walk, shortest(entry, loses_nothing, nothing_ahead).value());
  return {stay};
}

}  // namespace walsim::sim
