// What each local can do, compiled from the automata into trees over the cells outside its level.
#pragma once

#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/search/reductions/fusion.hpp"
#include "sim/search/sets/layout.hpp"
#include "sim/search/sets/visit_order.hpp"

namespace walsim::sim {

// In place of the value of a cell that another level holds.
inline constexpr Code kUnknown = UINT32_MAX;

// What a step does beyond its own level. Writes are to slots of a State, so a restart is one too.
struct StepEffect {
  std::vector<Write> shared{};
  std::vector<Write> foreign{};

  // If set, no step is taken: the level `asker` must first know this cell of another level.
  std::optional<std::uint32_t> question{};
  Level asker = 0;
};

using EffectId = std::uint32_t;
inline constexpr EffectId kNoEffect = 0;
inline constexpr EffectId kViolation = 1;  // the step fails, and is not taken

struct LocalMove {
  EffectId effect;
  Local to;
};

class Moves : Pinned {
 public:
  // Valid until the next call of of().
  struct Options {
    std::span<const LocalMove> moves;
    bool ready;  // surely, and so the system is not at rest
  };

  // `fusion` may be null.
  Moves(StateSpace& space, Budget& budget, Layout& layout, VisitOrder& order, Fusion* fusion);

  // `cells` has the shared cells, and kUnknown or an assumed value for the others.
  Options of(Level level, Local local, StateView cells) {
    return options(find_leaf(level, local, cells));
  }

  // The same, and quicker if the last call for this local had the same `view`. That must be a
  // hash of all the cells that the level's moves have depended on.
  Options of(Level level, Local local, StateView cells, Hash view) {
    std::vector<Latest>& latest = latest_[level];
    if (local >= latest.size()) latest.resize(layout_.locals(level));
    if (latest[local].view != view) latest[local] = {view, find_leaf(level, local, cells)};
    return options(latest[local].leaf);
  }

  // The levels from this one on have had no move with an effect.
  [[nodiscard]] Level first_silent_level() const { return first_silent_level_; }

  [[nodiscard]] const StepEffect& effect(EffectId id) const { return effects_[id]; }

  // The deepest level whose moves have depended on a shared cell, plus one.
  [[nodiscard]] Level reach_of(std::size_t cell) const { return reach_[cell]; }

 private:
  // A place in forks_: {cell, size, subtrees}. Or with kLeaf, in leaves_: {ready, size}, moves.
  using Tree = std::uint32_t;
  static constexpr Tree kMissing = 0;
  static constexpr Tree kLeaf = 1U << 31U;

  struct Latest {
    Hash view = 0;
    Tree leaf = kMissing;
  };

  class Compiler;

  Tree find_leaf(Level level, Local local, StateView cells) {
    const std::vector<Tree>& roots = roots_[level];
    Tree tree = local < roots.size() ? roots[local] : kMissing;
    while (tree != kMissing && (tree & kLeaf) == 0) {
      const Code value = cells[forks_[tree]] + 1;  // kUnknown comes first
      tree = value < forks_[tree + 1] ? forks_[tree + 2 + value] : kMissing;
    }
    return tree != kMissing ? tree : compile(level, local, cells);
  }

  [[nodiscard]] Options options(Tree leaf) const {
    const LocalMove* head = &leaves_[leaf - kLeaf];
    return {{head + 1, head->to}, head->effect != 0};
  }

  Tree compile(Level level, Local local, StateView cells);
  Tree graft(Tree tree, std::span<const Input> path, Tree leaf);
  EffectId number(StepEffect effect);

  StateSpace& space_;
  Budget& budget_;
  Layout& layout_;
  VisitOrder& order_;
  Fusion* fusion_;
  std::vector<std::vector<Tree>> roots_;
  std::vector<std::uint32_t> forks_{0};
  std::vector<LocalMove> leaves_;
  std::unordered_map<Hash, Tree> leaves_by_content_;
  std::vector<std::vector<Latest>> latest_;  // by level and local
  Level first_silent_level_ = 0;
  std::deque<StepEffect> effects_;
  std::unordered_map<Hash, EffectId> effect_numbers_;
  std::vector<Level> reach_;
};

}  // namespace walsim::sim
