#include "sim/search/sets/images.hpp"

#include <algorithm>

namespace walsim::sim {
namespace {

// Added to a hash, these tell apart the operations in the diagram's cache.
enum Operation : Hash {
  kClose,
  kFire,
  kFireAlone,
  kAtRest,
  kSplit,
  kAssign,
  kWithWrite,
  kOperations
};

}  // namespace

Images::Images(const Workshop& shop, Diagram& diagram, Moves& moves)
    : shop_(shop),
      layout_(shop.layout),
      diagram_(diagram),
      moves_(moves),
      levels_(layout_.levels()) {}

// Results are cached under the view of their level, and so serve every vector that differs only
// in cells which that level and those below it ignore. When they come to depend on another cell,
// their views all change, and what was cached under the old ones is never found again.
void Images::focus(StateView shared, Closure closure) {
  closure_ = closure;
  wanted_ = Wanted::all;
  revision_ = moves_.revision();
  cells_.assign(shared.begin(), shared.end());
  for (Scratch& level : levels_) level.view = 0;
  for (std::size_t slot = 0; slot < cells_.size(); ++slot) {
    if (layout_.place(slot).level != Layout::kShared) {
      cells_[slot] = kUnknown;
    } else if (const Level reach = moves_.reach_of(slot); reach != 0) {
      levels_[reach - 1].view += slot_hash(slot, cells_[slot]);
    }
  }
  Hash below = slot_hash(cells_.size() + revision_, closure == Closure::vector ? 0 : 1);
  for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
    below = level->view += below;
  }
}

Set Images::close(Set set, std::uint64_t limit) {
  limit_ = limit;
  was_cut_short_ = false;
  wanted_ = Wanted::within_vector;
  const Set closed = close_from(0, set);
  wanted_ = Wanted::all;
  return closed;
}

Set Images::close_from(Level level, Set set) {
  if (set == kUnit) return set;
  Scratch& here = levels_[level];
  if (const auto known = diagram_.recall(here.view + kClose, set)) return *known;
  was_cut_short_ |= diagram_.work() >= limit_;
  if (was_cut_short_) return set;
  here.branches.clear();
  here.open.clear();
  for (const Branch branch : diagram_.branches(set)) {
    pass_on(here, {branch.value, close_from(level + 1, branch.rest)});
  }
  const auto first_new = std::ssize(here.branches);
  spread(level);
  for (Branch& branch : here.branches)
    branch.rest = std::exchange(here.rest_of[branch.value], kEmpty);
  std::ranges::sort(here.branches.begin() + first_new, here.branches.end(), {}, &Branch::value);
  std::ranges::inplace_merge(here.branches, here.branches.begin() + first_new, {}, &Branch::value);
  const Set closed = diagram_.make(here.branches);
  if (was_cut_short_) return closed;
  diagram_.memorize(here.view + kClose, closed, closed);
  return diagram_.memorize(here.view + kClose, set, closed);
}

// Adds to the node that is being closed.
inline void Images::pass_on(Scratch& here, Branch branch) {
  if (branch.value >= here.rest_of.size()) {
    here.rest_of.resize(branch.value + 1);
    here.is_open.resize(branch.value + 1);
  }
  const Set before = here.rest_of[branch.value];
  const Set after = diagram_.unite(before, branch.rest);
  if (after == before) return;
  here.rest_of[branch.value] = after;
  if (before == kEmpty) here.branches.push_back({branch.value, kEmpty});
  if (std::exchange(here.is_open[branch.value], 1) == 0) here.open.push_back(branch.value);
}

// Passes what lies below each local on to the locals that it can reach within the vector.
void Images::spread(Level level) {
  Scratch& here = levels_[level];
  const bool crosses = closure_ == Closure::vector;
  for (std::size_t next = 0; next < here.open.size(); ++next) {
    const Local from = here.open[next];
    here.is_open[from] = 0;
    if (was_cut_short_) continue;
    bool concerns_others = moves_.is_touched_from_below(level);
    const Moves::Span own = moves_.of(level, from, cells_, here.view);
    for (std::size_t i = 0; i < own.size(); ++i) {
      const LocalMove move = own[i];
      if (move.effect == kNoEffect) {
        pass_on(here, {move.to, here.rest_of[from]});
      } else if (const StepEffect& effect = moves_.effect(move.effect); effect.shared.empty()) {
        concerns_others |= effect.top > level && effect.top != Layout::kShared;
      }
    }
    if (crosses && concerns_others) cross_levels(level, {from, here.rest_of[from]});
    was_cut_short_ |= diagram_.work() >= limit_;
  }
}

// Leaves out the moves that stay within the level, which spread() takes.
inline void Images::settle_effects(Level level, Set rest, const Moves::Span& own) {
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i].effect != kNoEffect) settle_own(level, own[i], rest);
  }
}

// Takes the steps that concern this level and a deeper one, and nothing else.
void Images::cross_levels(Level level, Branch branch) {
  Scratch& here = levels_[level];
  if (moves_.is_touched_from_below(level)) {
    settle_deeper(level, branch.value, fire(level + 1, branch.rest), 0);
  }
  settle_effects(level, branch.rest, moves_.of(level, branch.value, cells_, here.view));
  for (const auto [effect, reached] : here.outcomes) {
    if (effect == kWithinVector)
      pass_on(here, {reached.value, close_from(level + 1, reached.rest)});
  }
  here.outcomes.clear();
}

std::span<const Image> Images::successors(Set set) {
  if (set == kUnit) return {};
  const List list = fire(0, set);
  return std::span(lists_).subspan(list + 1, lists_[list].set);
}

// The steps of this level and those below that close() does not take there.
Images::List Images::fire(Level level, Set set) {
  Scratch& here = levels_[level];
  const Hash operation = here.view + kFire + wanted_offset();
  if (const auto known = diagram_.recall(operation, set)) return *known;
  for (const Branch branch : diagram_.branches(set)) {
    if (level + 1 < moves_.first_silent_level()) {
      settle_deeper(level, branch.value, fire(level + 1, branch.rest), 0);
    }
    const Moves::Span own = moves_.of(level, branch.value, cells_, here.view);
    if (wanted_ == Wanted::readiness) {
      settle_all(level, branch, own);
    } else {
      settle_effects(level, branch.rest, own);
    }
  }
  if (closure_ == Closure::vector) {
    std::erase_if(here.outcomes, [](const Outcome& each) { return each.effect == kWithinVector; });
  }
  return diagram_.memorize(operation, set, finish(level));
}

// Only the level `mover` steps, with values assumed for some cells of higher levels.
Images::List Images::fire_alone(Level level, Set set, Level mover, Hash assumptions) {
  const Hash operation = levels_[mover].view + assumptions + kFireAlone + wanted_offset();
  if (const auto known = diagram_.recall(operation, set)) return *known;
  for (const Branch branch : diagram_.branches(set)) {
    if (level != mover) {
      settle_deeper(level, branch.value, fire_alone(level + 1, branch.rest, mover, assumptions),
                    assumptions);
      continue;
    }
    settle_all(level, branch, moves_.of(level, branch.value, cells_));
  }
  return diagram_.memorize(operation, set, finish(level));
}

// Added to an operation, it keeps apart what the cache has for each value of wanted_.
Hash Images::wanted_offset() const { return static_cast<Hash>(wanted_) * kOperations; }

// For a local that has had a question, so that spread() has taken none of these moves; or to learn
// whether it is ready.
void Images::settle_all(Level level, Branch branch, const Moves::Span& own) {
  if (wanted_ == Wanted::readiness && own.ready()) return add_outcome(level, kReady, branch);
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (wanted_ != Wanted::readiness || moves_.effect(own[i].effect).question)
      settle_own(level, own[i], branch.rest);
  }
}

// Has the deeper levels answer a question of this one's, or take its writes.
void Images::settle_own(Level level, LocalMove move, Set rest) {
  const StepEffect& effect = moves_.effect(move.effect);
  if (wanted_ == Wanted::within_vector && !effect.shared.empty()) return;
  if (!effect.question || effect.top < level) {
    for (const Write write : effect.foreign) {
      if (layout_.place(write.cell).level > level) rest = assign(level + 1, rest, write);
    }
    return add_outcome(level, move.effect, {move.to, rest});
  }
  const std::uint32_t cell = *effect.question;
  const List answers = split(level + 1, rest, cell);
  for (std::uint32_t i = 1; i <= lists_[answers].set; ++i) {
    const auto [value, subset] = lists_[answers + i];
    cells_[cell] = value;
    settle_all(level, {move.to, subset}, moves_.of(level, move.to, cells_));
  }
  cells_[cell] = kUnknown;
}

// Has `local` answer the questions that deeper levels have for it, and take their writes.
void Images::settle_deeper(Level level, Local local, List below, Hash assumptions) {
  for (std::uint32_t i = 1; i <= lists_[below].set; ++i) {
    const Image image = lists_[below + i];
    const StepEffect& effect = moves_.effect(image.effect);
    if (!effect.question || effect.top != level) {
      Local written = local;
      for (const Write write : effect.foreign) {
        if (layout_.place(write.cell).level == level) written = with_write(written, write);
      }
      add_outcome(level, image.effect, {written, image.set});
      continue;
    }
    const std::uint32_t cell = *effect.question;
    cells_[cell] = moves_.part(layout_.place(cell), local);
    const Hash more = assumptions + Random(slot_hash(cell, cells_[cell]) + effect.asker).next();
    settle_deeper(level, local, fire_alone(level + 1, image.set, effect.asker, more), more);
    cells_[cell] = kUnknown;
  }
}

inline void Images::add_outcome(Level level, EffectId effect, Branch branch) {
  const StepEffect& left = moves_.effect(effect);
  const bool is_complete =
      effect != kViolation && effect != kReady && left.top >= level && left.shared.empty();
  levels_[level].outcomes.push_back({is_complete ? kWithinVector : effect, branch});
}

Images::List Images::finish(Level level) {
  Scratch& here = levels_[level];
  for (const auto [effect, branch] : here.outcomes) here.buckets.add(effect, branch);
  here.outcomes.clear();
  const auto list = static_cast<List>(lists_.size());
  lists_.push_back({0, static_cast<Set>(here.buckets.size())});
  here.buckets.drain(diagram_, lists_);
  return list;
}

// The subsets for each value of a slot, with the value in place of an effect.
Images::List Images::split(Level level, Set set, std::uint32_t slot) {
  const Hash operation = slot_hash(slot, 0) + kSplit;
  if (const auto known = diagram_.recall(operation, set)) return *known;
  const Layout::Place place = layout_.place(slot);
  for (const Branch branch : diagram_.branches(set)) {
    if (level == place.level) {
      levels_[level].buckets.add(moves_.part(place, branch.value), branch);
      continue;
    }
    const List below = split(level + 1, branch.rest, slot);
    for (std::uint32_t i = 1; i <= lists_[below].set; ++i) {
      levels_[level].buckets.add(lists_[below + i].effect, {branch.value, lists_[below + i].set});
    }
  }
  return diagram_.memorize(operation, set, finish(level));
}

Set Images::assign(Level level, Set set, Write write) {
  const Hash operation = slot_hash(write.cell, write.value) + kAssign;
  if (const auto known = diagram_.recall(operation, set)) return *known;
  const Layout::Place place = layout_.place(write.cell);
  std::vector<Branch>& branches = levels_[level].branches;
  branches.clear();
  for (Branch branch : diagram_.branches(set)) {
    if (level == place.level) {
      branch.value = with_write(branch.value, write);
    } else {
      branch.rest = assign(level + 1, branch.rest, write);
    }
    branches.push_back(branch);
  }
  return diagram_.memorize(operation, set, diagram_.gather(branches));
}

Local Images::with_write(Local local, Write write) {
  const Layout::Place place = layout_.place(write.cell);
  if (moves_.part(place, local) == write.value) return local;
  const Hash operation = slot_hash(write.cell, write.value) + kWithWrite;
  if (const auto known = diagram_.recall(operation, local + 1)) return *known;
  const auto guard = shop_.desk.lock();
  return diagram_.memorize(operation, local + 1,
                           shop_.layout.with_part(place.level, local, place.part, write.value));
}

Set Images::at_rest(Set set) {
  set = maybe_at_rest(0, set);
  if (set == kEmpty) return set;
  wanted_ = Wanted::readiness;
  const std::span<const Image> ready = successors(set);
  wanted_ = Wanted::all;
  return ready.empty() ? set : diagram_.subtract(set, ready.front().set);
}

// Leaves out the states in which a process is ready whatever the other levels hold.
Set Images::maybe_at_rest(Level level, Set set) {
  if (set == kUnit) return set;
  Scratch& here = levels_[level];
  if (const auto known = diagram_.recall(here.view + kAtRest, set)) return *known;
  here.branches.clear();
  for (const Branch branch : diagram_.branches(set)) {
    if (moves_.of(level, branch.value, cells_, here.view).ready()) continue;
    const Set rest = maybe_at_rest(level + 1, branch.rest);
    if (rest != kEmpty) here.branches.push_back({branch.value, rest});
  }
  return diagram_.memorize(here.view + kAtRest, set, diagram_.make(here.branches));
}

}  // namespace walsim::sim
