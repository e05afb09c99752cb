#include "sim/search/reductions/symmetry.hpp"

#include <algorithm>

namespace walsim::sim {
namespace {

// The images are edges too. Those of a wait list grow with the factorial of its length.
constexpr std::size_t kImagesAudited = 1000;
constexpr std::size_t kImagesInProof = 200'000;
constexpr std::size_t kMostQueuedInProof = 5;

bool has(const std::vector<ProcessId>& list, ProcessId id) {
  return std::ranges::find(list, id) != list.end();
}

std::uint32_t cell_of(const Alike::Queue& queue) {
  return static_cast<std::uint32_t>(queue.cell->id());
}

}  // namespace

Symmetry::Symmetry(StateSpace& space, Budget& budget, bool enabled)
    : space_(space),
      budget_(budget),
      leaders_(space.automata().process_count()),
      is_queue_(space.width()) {
  const Alike* alike = space.automata().system().find<Alike>();
  if (!enabled || alike == nullptr || alike->queues.empty()) return;
  for (const std::vector<ProcessId>& group : alike->groups) {
    if (group.size() < 2) continue;
    for (const ProcessId id : group) {
      if (std::exchange(leaders_[index(id)], group[0])) throw NotAlike();
      if (id != group[0])
        renamings_.try_emplace(Swap(members_.size() - 1), space, members_.back(), id);
      members_.push_back(id);
    }
  }
  if (members_.empty()) return;
  queues_ = alike->queues;
  for (const Alike::Queue& queue : queues_) is_queue_[cell_of(queue)] = true;
  if (!queued(space.initial()).empty()) throw NotAlike();
}

std::uint32_t Symmetry::leaders_slot(std::uint32_t slot) const {
  const std::optional<ProcessId> owner = space_.owner(slot);
  if (!owner || !leader(*owner)) return slot;
  auto place = static_cast<Swap>(std::ranges::find(members_, *owner) - members_.begin());
  while (members_[place] != leader(*owner)) slot = renamings_.at(--place).slot(slot);
  return slot;
}

const std::vector<ProcessId>& Symmetry::named(std::uint32_t queue, Code value) {
  const auto [entry, is_new] = named_.try_emplace(slot_hash(queue, value));
  if (is_new) {
    space_.automata().decode(cell_of(queues_[queue]), value);
    entry->second = queues_[queue].members();
  }
  return entry->second;
}

// The members that the queues name, in the order in which they first do.
std::vector<ProcessId> Symmetry::queued(StateView shared) {
  std::vector<ProcessId> order;
  for (std::uint32_t queue = 0; queue < queues_.size(); ++queue) {
    for (const ProcessId id : named(queue, shared[cell_of(queues_[queue])])) {
      if (leader(id) && !has(order, id)) order.push_back(id);
    }
  }
  return order;
}

const Symmetry::Plan* Symmetry::plan(StateView shared, std::span<const Write> writes) {
  Hash key = 0;
  for (const Write write : writes) {
    if (is_queue(write.cell)) key += slot_hash(write.cell + shared.size(), write.value);
  }
  if (key == 0) return nullptr;
  for (const Alike::Queue& queue : queues_)
    key += slot_hash(cell_of(queue), shared[cell_of(queue)]);
  if (const auto known = plans_.find(key); known != plans_.end()) return &known->second;
  State after(shared.begin(), shared.end());
  apply_writes(after, writes);
  return &(plans_[key] = make_plan(shared, std::move(after)));
}

// Sorts each group by swaps of neighbours: those in a queue, those who have left one, the rest.
Symmetry::Plan Symmetry::make_plan(StateView before, State after) {
  std::vector<ProcessId> wanted = queued(after);
  const std::size_t staying = wanted.size();
  most_queued_ = std::max(most_queued_, staying);
  for (const ProcessId id : queued(before)) {
    if (!has(wanted, id)) wanted.push_back(id);
  }
  std::vector<std::size_t> ranks;
  for (const ProcessId id : members_) {
    ranks.push_back(static_cast<std::size_t>(std::ranges::find(wanted, id) - wanted.begin()));
  }

  Plan plan{{}, {Swaps()}};
  for (std::size_t pass = 0; pass < members_.size(); ++pass) {
    for (auto& [swap, renaming] : renamings_) {
      if (ranks[swap] <= ranks[swap + 1]) continue;
      std::swap(ranks[swap], ranks[swap + 1]);
      plan.arrangements[0].push_back(swap);
      for (const Alike::Queue& queue : queues_) {
        after[cell_of(queue)] = renaming.value(cell_of(queue), after[cell_of(queue)]);
      }
    }
  }
  for (std::size_t place = members_.size(); place-- > 0;) {
    if (ranks[place] >= staying && ranks[place] < wanted.size()) spread(plan, place);
  }
  for (const Alike::Queue& queue : queues_) {
    plan.queues.push_back({cell_of(queue), after[cell_of(queue)]});
  }
  return plan;
}

// Adds the arrangements in which the member at `place` has moved further down its group.
void Symmetry::spread(Plan& plan, std::size_t place) const {
  const std::size_t known = plan.arrangements.size();
  for (std::size_t i = 0; i < known; ++i) {
    Swaps swaps = plan.arrangements[i];
    for (auto swap = static_cast<Swap>(place); renamings_.contains(swap); ++swap) {
      swaps.push_back(swap);
      plan.arrangements.push_back(swaps);
    }
  }
}

StateCount Symmetry::orbit(StateView shared) {
  std::vector<ProcessId> left = members_;
  StateCount ways = 1;
  for (const ProcessId id : queued(shared)) {
    const auto is_peer = [&](ProcessId other) { return leader(other) == leader(id); };
    ways *= static_cast<std::size_t>(std::ranges::count_if(left, is_peer));
    std::erase(left, id);
  }
  return ways;
}

void Symmetry::audit() { audit(kImagesAudited); }

bool Symmetry::prove() {
  if (most_queued_ > kMostQueuedInProof) return false;
  audit(kImagesInProof / std::max<std::size_t>(renamings_.size(), 1));
  return members_.empty() || edges_audited_ == space_.automata().edges().size();
}

void Symmetry::audit(std::size_t most_images) {
  if (members_.empty()) return;
  const std::deque<Edge>& edges = space_.automata().edges();
  const std::size_t limit = edges.size() + most_images;
  for (; edges_audited_ < std::min(limit, edges.size()); ++edges_audited_) {
    budget_.check();
    const Edge& edge = edges[edges_audited_];
    for (auto& [swap, renaming] : renamings_) {
      renaming.verify(edge);
      for (const Write write : edge.writes) audit_write(swap, write);
    }
  }
}

// Outside the members' own cells, a value may tell members apart only by naming them in a queue.
void Symmetry::audit_write(Swap swap, Write write) {
  const std::optional<ProcessId> owner = space_.owner(write.cell);
  if (owner && leader(*owner) && !is_queue(write.cell)) return;
  if (is_queue(write.cell)) {
    State state = space_.initial();
    state[write.cell] = write.value;
    const std::vector<ProcessId> order = queued(state);
    if (has(order, members_[swap]) || has(order, members_[swap + 1])) return;
  }
  if (renaming(swap).slot(write.cell) != write.cell ||
      renaming(swap).value(write.cell, write.value) != write.value) {
    throw NotAlike();
  }
}

}  // namespace walsim::sim
