#include "sim/search/sets/loosening.hpp"

#include <algorithm>
#include <set>

namespace walsim::sim {
namespace {

// Operations in the diagram's cache, numbered after its own.
constexpr Hash kProject = Hash{4} << 32U;
constexpr Hash kOutline = Hash{5} << 32U;
constexpr std::uint32_t kNoKind = UINT32_MAX;

}  // namespace

Readers::Readers(const Automata& automata, const Layout& layout) : first(1) {
  std::set<std::uint32_t> read_by_others;
  for (const Edge& edge : automata.edges()) {
    const Level own = layout.place(automata.cell_count() + index(edge.process)).level;
    const auto is_outside = [&](std::uint32_t cell) { return layout.place(cell).level != own; };
    if (!edge.restarts.empty() || std::ranges::any_of(edge.writes, is_outside, &Write::cell)) {
      first = std::max(first, own + 1);
    }
    for (const Input& input : edge.inputs) {
      if (!input.is_choice() && is_outside(input.cell)) read_by_others.insert(input.cell);
    }
  }
  for (Level level = first; level < layout.levels(); ++level) {
    std::vector<Layout::Place>& places = exposed.emplace_back();
    for (const std::uint32_t slot : layout.slots(level)) {
      if (read_by_others.contains(slot)) places.push_back(layout.place(slot));
    }
  }
}

Loosening::Loosening(const Readers& readers, Diagram& diagram, Moves& moves)
    : readers_(readers),
      diagram_(diagram),
      moves_(moves),
      levels_(readers.first + readers.exposed.size()) {}

Set Loosening::loosen(Set set) {
  Hash below = kOutline;
  for (auto level = static_cast<Level>(levels_.size()); level-- > readers_.first;) {
    levels_[level].locals = project(0, set, level);
    levels_[level].operation = below = Random(below + levels_[level].locals).next();
  }
  return graft(0, set);
}

Loosening::Kind Loosening::kind_of(Level level, Local local) {
  Column& column = levels_[level];
  if (local >= column.kinds.size()) column.kinds.resize(local + 1, kNoKind);
  if (column.kinds[local] != kNoKind) return column.kinds[local];
  Hash values = 0;
  for (const Layout::Place place : readers_.exposed[level - readers_.first]) {
    values = mix(values, moves_.part(place, local));
  }
  return column.kinds[local] =
             column.numbers.try_emplace(values, column.numbers.size()).first->second;
}

// The locals at the level `wanted`.
Set Loosening::project(Level level, Set set, Level wanted) {
  if (level == wanted && level + 1 == levels_.size()) return set;
  if (const auto known = diagram_.recall(kProject + wanted, set)) return *known;
  if (level == wanted) {
    std::vector<Branch>& branches = levels_[level].branches;
    branches.clear();
    for (const Branch branch : diagram_.branches(set)) branches.push_back({branch.value, kUnit});
    return diagram_.memorize(kProject + wanted, set, diagram_.make(branches));
  }
  Set all = kEmpty;
  Set previous = kEmpty;
  for (const Branch branch : diagram_.branches(set)) {
    if (std::exchange(previous, branch.rest) == branch.rest) continue;
    all = diagram_.unite(all, project(level + 1, branch.rest, wanted));
  }
  return diagram_.memorize(kProject + wanted, set, all);
}

// The tuples of the readers' kinds.
Set Loosening::outline(Level level, Set set) {
  if (set == kUnit) return set;
  if (const auto known = diagram_.recall(kOutline + level, set)) return *known;
  std::vector<Branch>& branches = levels_[level].branches;
  branches.clear();
  Branch previous{0, kEmpty};
  for (const Branch branch : diagram_.branches(set)) {
    const Branch now{kind_of(level, branch.value), branch.rest};
    if (std::exchange(previous, now) == now) continue;
    const Branch outlined{now.value, outline(level + 1, now.rest)};
    if (std::ranges::count(branches, outlined) == 0) branches.push_back(outlined);
  }
  return diagram_.memorize(kOutline + level, set, diagram_.gather(branches));
}

// All the tuples of locals that have those kinds.
Set Loosening::fill(Level level, Set kinds) {
  if (kinds == kUnit) return kinds;
  Column& column = levels_[level];
  if (const auto known = diagram_.recall(column.operation, kinds)) return *known;
  std::vector<Set> rests(column.numbers.size());
  for (const Branch branch : diagram_.branches(kinds))
    rests[branch.value] = fill(level + 1, branch.rest);
  column.branches.clear();
  for (const Branch branch : diagram_.branches(column.locals)) {
    const Kind kind = kind_of(level, branch.value);
    if (kind < rests.size() && rests[kind] != kEmpty)
      column.branches.push_back({branch.value, rests[kind]});
  }
  return diagram_.memorize(column.operation, kinds, diagram_.make(column.branches));
}

Set Loosening::graft(Level level, Set set) {
  if (level == readers_.first) return fill(level, outline(level, set));
  const Hash operation = levels_[readers_.first].operation + 1 + level;
  if (const auto known = diagram_.recall(operation, set)) return *known;
  std::vector<Branch>& branches = levels_[level].branches;
  branches.clear();
  for (const Branch branch : diagram_.branches(set)) {
    branches.push_back({branch.value, graft(level + 1, branch.rest)});
  }
  return diagram_.memorize(operation, set, diagram_.make(branches));
}

}  // namespace walsim::sim
