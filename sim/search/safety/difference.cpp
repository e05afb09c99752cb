#include "sim/search/safety/difference.hpp"

#include <algorithm>
#include <map>

#include "sim/base/limits.hpp"
#include "sim/process/fs/spare_files.hpp"

namespace walsim::sim {
namespace {

// For each of our cells, the one of theirs that has its name, or null.
std::vector<const CellBase*> namesakes(const System& ours, const System& theirs) {
  std::multimap<std::string, const CellBase*> unpaired;
  for (const CellBase* cell : theirs.cells()) unpaired.emplace(cell->name(), cell);
  std::vector<const CellBase*> cells;
  for (const CellBase* cell : ours.cells()) {
    const auto [first, end] = unpaired.equal_range(cell->name());
    cells.push_back(first != end ? unpaired.extract(first).mapped() : nullptr);
  }
  return cells;
}

// Pairs the nodes and the values of two systems, by taking the same edges in the same order.
class Counterpart {
 public:
  Counterpart(const Automata& ours, const Builder& other)
      : ours_(ours), theirs_(other), cells_(namesakes(ours.system(), theirs_.system())) {}

  bool does_the_same() {
    if (ours_.process_count() != theirs_.process_count() ||
        ours_.failure_at_start() != theirs_.failure_at_start()) {
      return false;
    }
    for (const ProcessId id : ours_.system().processes()) nodes_[{id, kRoot}] = kRoot;
    for (std::uint32_t cell = 0; cell < ours_.cell_count(); ++cell) {
      if (cells_[cell] == nullptr) continue;
      const auto id = static_cast<std::uint32_t>(cells_[cell]->id());
      if (ours_.hash_of(cell, 0) == theirs_.hash_of(id, 0)) values_[{cell, 0}] = {id, 0};
    }
    return std::ranges::all_of(ours_.edges(), [&](const Edge& edge) { return follows(edge); });
  }

 private:
  bool follows(const Edge& edge) {
    std::vector<Input> inputs = edge.inputs;
    for (Input& input : inputs) {
      if (input.is_choice()) continue;
      const auto known = values_.find({input.cell, input.value});
      if (known == values_.end()) return false;
      input = known->second;
    }
    const auto value_of = [&](std::uint32_t cell) {
      const auto input = std::ranges::find(inputs, cell, &Input::cell);
      return input != inputs.end() ? input->value : 0;
    };
    const Edge& other = theirs_.edge_for(edge.process, nodes_.at({edge.process, edge.from}),
                                         edge.question, value_of, edge.move().choices);
    return other.inputs == inputs && other.how == edge.how && other.restarts == edge.restarts &&
           other.violation == edge.violation && other.goals == edge.goals &&
           other.next_is_idle == edge.next_is_idle && other.next_has_check == edge.next_has_check &&
           nodes_.try_emplace({edge.process, edge.to}, other.to).first->second == other.to &&
           std::ranges::equal(edge.writes, other.writes,
                              [&](Write one, Write two) { return pair_values(one, two); });
  }

  bool pair_values(Write ours, Write theirs) {
    if (cells_[ours.cell] != theirs_.system().cells()[theirs.cell]) return false;
    const Input value{theirs.cell, theirs.value};
    const auto [entry, is_new] = values_.try_emplace({ours.cell, ours.value}, value);
    if (!is_new) return entry->second == value;
    return ours_.hash_of(ours.cell, ours.value) == theirs_.hash_of(theirs.cell, theirs.value);
  }

  const Automata& ours_;
  Automata theirs_;
  std::vector<const CellBase*> cells_;
  std::map<std::pair<ProcessId, NodeId>, NodeId> nodes_;
  std::map<std::pair<std::uint32_t, Code>, Input> values_;
};

}  // namespace

bool behaves_differently(const Automata& automata, const Builder& other) {
  bool needs_more_files = false;
  const Builder with_as_many_files = [&](System& system) {
    if (const auto* spares = automata.system().find<SpareFiles>()) {
      system.make<SpareFiles>(SpareFiles{spares->count, &needs_more_files});
    }
    other(system);
  };
  try {
    return !Counterpart(automata, with_as_many_files).does_the_same();
  } catch (const OutOfBudget& met) {
    if (met.limit == Limit::size) return true;
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {
    // Those of `automata` threw nothing.
    return true;
  }
}

}  // namespace walsim::sim
