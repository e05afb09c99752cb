#include "sim/search/liveness/components.hpp"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <boost/property_map/function_property_map.hpp>
#include <numeric>

namespace walsim::sim {
namespace {

using Subgraph =
    boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                       boost::no_property, Vertex, ArcId>;

// Tarjan's tables and stack, and the result.
constexpr std::uint64_t kBytesPerVertex = 28;
constexpr std::uint64_t kBytesPerArc = sizeof(std::pair<Vertex, Vertex>) + sizeof(Vertex);

// The region alone, in which vertex v has the number `local[v]`.
Subgraph subgraph_of(const Graph& graph, const Region& region, const std::vector<Vertex>& inside,
                     const std::vector<Vertex>& local, Budget& budget) {
  std::size_t most_arcs = 0;
  for (const Vertex from : inside) most_arcs += graph.arcs_of(from).size();
  make_room(most_arcs * kBytesPerArc + inside.size() * kBytesPerVertex);

  std::vector<std::pair<Vertex, Vertex>> ends;
  ends.reserve(most_arcs);
  for (const Vertex from : inside) {
    budget.tick();
    for (const ArcId id : graph.arcs_of(from)) {
      const Arc& arc = graph.arcs[id];
      if (region.keeps(arc)) ends.emplace_back(local[from], local[arc.to]);
    }
  }
  return {boost::edges_are_sorted, ends.begin(), ends.end(), static_cast<Vertex>(inside.size()),
          static_cast<ArcId>(ends.size())};
}

}  // namespace

Components components_of(const Graph& graph, const Region& region, Budget& budget) {
  make_room(2 * sizeof(Vertex) * std::uint64_t{graph.size()});
  Components result;
  result.of.assign(graph.size(), Components::kOutside);
  std::vector<Vertex> inside;
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    if (!region.inside[vertex]) continue;
    result.of[vertex] = static_cast<Vertex>(inside.size());  // for now, its local number
    inside.push_back(vertex);
  }

  std::vector<Component> found(inside.size());
  const auto watching_the_budget = [&](Vertex local) -> Component& {
    budget.tick();
    return found[local];
  };
  const Component count =
      boost::strong_components(subgraph_of(graph, region, inside, result.of, budget),
                               boost::make_function_property_map<Vertex>(watching_the_budget));

  // A counting sort, from the back.
  result.first_member.assign(std::size_t{count} + 1, 0);
  for (const Component component : found) ++result.first_member[component];
  std::partial_sum(result.first_member.begin(), result.first_member.end(),
                   result.first_member.begin());
  result.members.resize(inside.size());
  for (std::size_t local = inside.size(); local-- > 0;) {
    result.of[inside[local]] = found[local];
    result.members[--result.first_member[found[local]]] = inside[local];
  }
  return result;
}

}  // namespace walsim::sim
