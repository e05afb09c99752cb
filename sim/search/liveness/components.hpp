// Strongly connected components.
#pragma once

#include <span>
#include <vector>

#include "sim/search/liveness/graph.hpp"

namespace walsim::sim {

using Component = std::uint32_t;

// An arc never leads to a component with a higher number.
struct Components {
  static constexpr Component kOutside = UINT32_MAX;

  [[nodiscard]] Component count() const { return static_cast<Component>(first_member.size() - 1); }

  // In rising order.
  [[nodiscard]] std::span<const Vertex> members_of(Component component) const {
    return {members.begin() + first_member[component],
            members.begin() + first_member[component + 1]};
  }

  std::vector<Component> of;  // by vertex
  std::vector<Vertex> members;
  std::vector<std::uint32_t> first_member;
};

// Throws OutOfBudget.
Components components_of(const Graph& graph, const Region& region, Budget& budget);

}  // namespace walsim::sim
