#include "sim/search/sets/owners.hpp"

#include <algorithm>
#include <set>

namespace walsim::sim {
namespace {

using Owners = std::vector<std::optional<ProcessId>>;

struct Usage {
  std::set<ProcessId> users;
  std::set<ProcessId> readers;
};

std::vector<Usage> usage_of_cells(const Automata& automata) {
  std::vector<Usage> usage(automata.cell_count());
  for (const Edge& edge : automata.edges()) {
    for (const Write& write : edge.writes) usage[write.cell].users.insert(edge.process);
    for (const Input& input : edge.inputs) {
      if (input.is_choice()) continue;
      usage[input.cell].users.insert(edge.process);
      usage[input.cell].readers.insert(edge.process);
    }
  }
  return usage;
}

// The only process that has been seen in `queue`, if there is just one.
std::optional<ProcessId> sole_member(const Automata& automata, const Alike::Queue& queue) {
  std::set<ProcessId> members;
  for (const Code value : automata.values_written(*queue.cell)) {
    automata.decode(queue.cell->id(), value);
    for (const ProcessId id : queue.members()) members.insert(id);
  }
  return members.size() == 1 ? std::optional(*members.begin()) : std::nullopt;
}

// A cell goes to the process that the model names, or to the only one seen to touch it, to read it
// or to queue in it. Alike processes must have alike levels, so they get only the first kind.
Owners plain_owners(const Automata& automata, const Symmetry& symmetry,
                    const std::vector<Usage>& usage) {
  Owners owners;
  for (const CellBase* cell : automata.system().cells()) {
    const auto& [users, readers] = usage[cell->id()];
    const std::set<ProcessId>& claimants = users.size() == 1 ? users : readers;
    std::optional<ProcessId> owner = cell->owner();
    if (!owner && claimants.size() == 1 && !symmetry.leader(*claimants.begin()))
      owner = *claimants.begin();
    if (symmetry.is_queue(static_cast<std::uint32_t>(cell->id()))) owner.reset();
    owners.push_back(owner);
  }
  const Alike* alike = automata.system().find<Alike>();
  if (alike == nullptr || !symmetry.members().empty()) return owners;
  for (const Alike::Queue& queue : alike->queues) {
    if (const auto member = sole_member(automata, queue)) owners[queue.cell->id()] = member;
  }
  return owners;
}

// A step rebuilds every level above its own, so those who mostly look go to the bottom. The
// members of a group stay together, in their order.
std::vector<ProcessId> writers_first(const Automata& automata, const Owners& owners,
                                     const Symmetry& symmetry) {
  std::vector<double> steps(automata.process_count(), 1);
  std::vector<double> writes(automata.process_count());
  for (const Edge& edge : automata.edges()) {
    const auto is_shared = [&](const Write& write) { return owners[write.cell] != edge.process; };
    ++steps[index(edge.process)];
    if (std::ranges::any_of(edge.writes, is_shared)) ++writes[index(edge.process)];
  }
  std::vector<ProcessId> order = symmetry.members();
  for (const ProcessId id : automata.system().processes()) {
    if (!symmetry.leader(id)) order.push_back(id);
  }
  std::ranges::stable_sort(order, std::greater(), [&](ProcessId id) {
    const std::size_t like = index(symmetry.leader(id).value_or(id));
    return writes[like] / steps[like];
  });
  // Whoever wakes the members is cheaper above them, where one step down reaches any of their
  // cells.
  std::stable_partition(order.begin(), order.end(),
                        [&](ProcessId id) { return !symmetry.leader(id); });
  if (const TopLevel* top = automata.system().find<TopLevel>()) {
    std::stable_partition(order.begin(), order.end(),
                          [&](ProcessId id) { return id == top->process; });
  }
  return order;
}

// Whether the processes mostly talk in pairs, as in a ring or a pipeline, and each has only a small
// part in that. Their links would then multiply the vectors, and leave nothing to the sets.
bool is_network(std::size_t processes, const std::vector<Usage>& usage) {
  std::size_t shared = 0;
  std::size_t links = 0;
  std::vector<std::size_t> shared_by(processes);
  for (const Usage& cell : usage) {
    if (cell.users.size() < 2) continue;
    ++shared;
    if (cell.users.size() == 2) ++links;
    for (const ProcessId id : cell.users) ++shared_by[index(id)];
  }
  const auto is_hub = [&](std::size_t count) { return 2 * count > shared; };
  return processes >= 4 && 3 * links >= 2 * shared && std::ranges::count_if(shared_by, is_hub) <= 1;
}

// Depth first from the process with the fewest neighbours, so that few links span many levels.
std::vector<ProcessId> neighbours_together(std::span<const ProcessId> processes,
                                           const std::vector<Usage>& usage) {
  std::vector<std::set<ProcessId>> neighbours(processes.size());
  for (const Usage& cell : usage) {
    if (cell.users.size() != 2) continue;
    neighbours[index(*cell.users.begin())].insert(*cell.users.rbegin());
    neighbours[index(*cell.users.rbegin())].insert(*cell.users.begin());
  }
  std::vector<ProcessId> stack(processes.rbegin(), processes.rend());
  std::ranges::stable_sort(stack, std::greater(),
                           [&](ProcessId id) { return neighbours[index(id)].size(); });
  std::vector<ProcessId> order;
  while (!stack.empty()) {
    const ProcessId id = stack.back();
    stack.pop_back();
    if (std::ranges::count(order, id) != 0) continue;
    order.push_back(id);
    stack.insert(stack.end(), neighbours[index(id)].rbegin(), neighbours[index(id)].rend());
  }
  return order;
}

}  // namespace

Ownership guess_owners(const Automata& automata, const Symmetry& symmetry) {
  const std::vector<Usage> usage = usage_of_cells(automata);
  Owners owners = plain_owners(automata, symmetry, usage);
  if (!symmetry.members().empty() || !is_network(automata.process_count(), usage)) {
    return {owners, writers_first(automata, owners, symmetry)};
  }
  // A link goes to the higher of its two levels, where the lower one's questions are cached.
  const std::vector<ProcessId> order = neighbours_together(automata.system().processes(), usage);
  for (std::size_t cell = 0; cell < usage.size(); ++cell) {
    if (owners[cell] || usage[cell].users.size() != 2) continue;
    owners[cell] = *std::ranges::find_first_of(order, usage[cell].users);
  }
  return {owners, order};
}

}  // namespace walsim::sim
