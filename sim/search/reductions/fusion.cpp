#include "sim/search/reductions/fusion.hpp"

#include <algorithm>

namespace walsim::sim {
namespace {

constexpr Code kFree = 0;
constexpr Code kTaken = 1;

// Asking a process means running it from its start. Beyond this depth, less is fused instead.
constexpr std::uint32_t kDeepestAsked = 4000;

}  // namespace

Fusion::Fusion(StateSpace& space, const Symmetry& symmetry)
    : space_(space),
      automata_(space.automata()),
      symmetry_(symmetry),
      lock_of_(automata_.cell_count()),
      holdings_(automata_.process_count()),
      uses_(space.width()) {
  Locks next = 1;
  for (CellBase* cell : automata_.system().cells()) {
    auto* flag = dynamic_cast<Cell<bool>*>(cell);
    if (flag == nullptr || flag->owner() || next == 0) continue;
    flag->decode(kFree);
    flag->set(!flag->get());
    flag->encode();  // makes sure that kTaken has a value
    sound_locks_ |= lock_of_[cell->id()] = std::exchange(next, next << 1U);
  }
}

// Under symmetry only some members are seen to do what all of them can.
Fusion::Use Fusion::use(ProcessId id, std::uint32_t slot, Locks locks, bool writes) const {
  const std::optional<ProcessId> leader = symmetry_.leader(id);
  auto user = static_cast<std::uint32_t>(leader.value_or(id));
  if (leader && space_.owner(slot) != id) user = kAnyone;
  return {symmetry_.leaders_slot(slot), user, locks, writes};
}

bool Fusion::conflicts(const Use& mine) const {
  return std::ranges::any_of(uses_[mine.slot], [&](const Use& other) {
    return (other.user != mine.user || mine.user == kAnyone) && (other.writes || mine.writes) &&
           (other.locks & mine.locks & sound_locks_) == 0;
  });
}

bool Fusion::assume(const Use& mine) {
  if (conflicts(mine)) return false;
  assumed_.insert(mine);
  return true;
}

bool Fusion::may_read(ProcessId id, NodeId node, std::uint32_t cell) {
  return assume(use(id, cell, holdings_[index(id)][node].held, false));
}

bool Fusion::may_finish(const Edge& edge) {
  if (edge.how != Readiness::ready || edge.violation || !edge.restarts.empty()) return false;
  if (edge.writes.empty()) return true;
  const Locks held = holdings_[index(edge.process)][edge.from].held;
  // A restart could come before the step, and then its writes would never happen.
  std::vector uses{
      use(edge.process, static_cast<std::uint32_t>(space_.slot(edge.process)), held, false)};
  for (const Write write : edge.writes) uses.push_back(use(edge.process, write.cell, held, true));
  if (std::ranges::any_of(uses, [&](const Use& mine) { return conflicts(mine); })) return false;
  assumed_.insert(uses.begin(), uses.end());
  return true;
}

void Fusion::review() {
  for (const ProcessId id : automata_.system().processes()) {
    holdings_[index(id)].resize(automata_.nodes(id).size());
  }
  for (; edges_reviewed_ < automata_.edges().size(); ++edges_reviewed_) {
    const Edge& edge = automata_.edges()[edges_reviewed_];
    if (edge.question != Question::step) continue;
    track_locks(edge);
    record(edge);
  }
  if (std::exchange(has_news_, false) &&
      std::ranges::any_of(assumed_, [&](const Use& mine) { return conflicts(mine); })) {
    assumed_.clear();
    throw FusedTooMuch();
  }
}

void Fusion::track_locks(const Edge& edge) {
  std::vector<Holding>& holdings = holdings_[index(edge.process)];
  Locks held = holdings[edge.from].held;
  Locks misused = 0;
  for (const Write write : edge.writes) {
    const Locks lock = lock_of_[write.cell];
    const bool is_proper = write.value == kFree
                               ? (held & lock) != 0
                               : std::ranges::count(edge.inputs, Input{write.cell, kFree}) != 0;
    if (!is_proper) misused |= lock;
    held = write.value == kFree ? held & ~lock : held | lock;
  }
  if (automata_.node(edge.process, edge.to).origin == &edge) holdings[edge.to].held = held;
  misused |= holdings[edge.to].held & ~held;
  has_news_ |= (sound_locks_ & misused) != 0;
  sound_locks_ &= ~misused;
}

// The process is asked, since fusion may hide the very states in which the lock is taken.
Fusion::Locks Fusion::awaited_by(const Edge& edge) {
  if (edge.inputs.empty() || edge.inputs[0].is_choice()) return 0;
  const std::uint32_t cell = edge.inputs[0].cell;
  const Locks lock = lock_of_[cell] & sound_locks_;
  if (lock == 0) return 0;
  return automata_.is_blocked_by(edge.process, edge.from, {cell, kTaken}) ? lock : 0;
}

void Fusion::record(const Edge& edge) {
  Holding& from = holdings_[index(edge.process)][edge.from];
  if (automata_.node(edge.process, edge.from).depth > kDeepestAsked) from.awaited = 0;
  if (!from.awaited) from.awaited = awaited_by(edge);
  const auto add = [&, locks = from.held | *from.awaited](std::size_t slot, bool writes) {
    const Use seen = use(edge.process, static_cast<std::uint32_t>(slot), locks, writes);
    has_news_ |= uses_[seen.slot].insert(seen).second;
  };
  for (const Input& input : edge.inputs) {
    if (!input.is_choice()) add(input.cell, false);
  }
  for (const Write write : edge.writes) add(write.cell, true);
  for (const ProcessId victim : edge.restarts) add(space_.slot(victim), true);
}

}  // namespace walsim::sim
