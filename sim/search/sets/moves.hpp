// What each local can do, compiled from the automata into trees over the cells outside its level.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/search/reductions/fusion.hpp"
#include "sim/search/sets/desk.hpp"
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

  // The highest level that the question or the foreign writes concern.
  Level top = Layout::kShared;
};

using EffectId = std::uint32_t;
inline constexpr EffectId kNoEffect = 0;
inline constexpr EffectId kViolation = 1;     // the step fails, and is not taken
inline constexpr EffectId kReady = 2;         // no step, but there could be one
inline constexpr EffectId kWithinVector = 3;  // it concerned other levels, which has been seen to

struct LocalMove {
  EffectId effect;
  Local to;
};

// What all threads of a search have in common. They use it through the desk.
struct Workshop {
  StateSpace& space;
  Budget& budget;
  Layout& layout;
  VisitOrder& order;
  Symmetry& symmetry;
  Fusion* fusion;  // may be null
  Desk& desk;
};

// One thread's own.
class Moves : Pinned {
 public:
  // The moves of a local. They outlast the compiling of others.
  class Span {
   public:
    Span(const std::vector<LocalMove>& leaves, std::size_t head)
        : leaves_(leaves), head_(head), size_(leaves[head].to) {}

    [[nodiscard]] std::size_t size() const { return size_; }
    LocalMove operator[](std::size_t i) const { return leaves_[head_ + 1 + i]; }

    // Surely, and so the system is not at rest.
    [[nodiscard]] bool ready() const { return leaves_[head_].effect != 0; }

   private:
    const std::vector<LocalMove>& leaves_;
    std::size_t head_;
    std::size_t size_;
  };

  explicit Moves(const Workshop& shop);

  // `cells` has the shared cells, and kUnknown or an assumed value for the others.
  Span of(Level level, Local local, StateView cells) {
    return span_at(find_leaf(level, local, cells));
  }

  // The same, and quicker if the last call for this local had the same `view`. That must be a
  // hash of all the cells that the level's moves have depended on.
  Span of(Level level, Local local, StateView cells, Hash view) {
    std::vector<Latest>& latest = latest_[level];
    if (local >= latest.size()) latest.resize(local + 1);
    if (latest[local].view != view) latest[local] = {view, find_leaf(level, local, cells)};
    return span_at(latest[local].leaf);
  }

  // The levels from this one on have had no move with an effect.
  [[nodiscard]] Level first_silent_level() const { return first_silent_level_; }

  // Whether a move of a deeper level has concerned this one.
  [[nodiscard]] bool is_touched_from_below(Level level) const { return touched_from_below_[level]; }

  // Rises whenever one of those two answers changes.
  [[nodiscard]] std::size_t revision() const { return levels_touched_ + first_silent_level_; }

  // The code in one slot of a local.
  Code part(Layout::Place place, Local local) {
    const std::size_t at = local * shop_.layout.slots(place.level).size() + place.part;
    if (at >= parts_[place.level].size()) copy_parts(place.level);
    return parts_[place.level][at];
  }

  [[nodiscard]] std::uint64_t compilations() const { return compilations_; }
  [[nodiscard]] const StepEffect& effect(EffectId id) const { return *effects_[id]; }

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

  [[nodiscard]] Span span_at(Tree leaf) const { return {leaves_, leaf - kLeaf}; }

  Tree compile(Level level, Local local, StateView cells);
  Tree add_leaf(Level level, const Compiler& compiler);
  void copy_parts(Level level);
  Tree graft(Tree tree, std::span<const Input> path, Tree leaf);
  EffectId number(StepEffect effect);

  const Workshop& shop_;
  std::vector<std::vector<Code>> parts_;  // by level: a copy of the layout's
  std::vector<bool> touched_from_below_;
  std::size_t levels_touched_ = 0;
  std::vector<std::vector<Tree>> roots_;
  std::vector<std::uint32_t> forks_{0};
  std::vector<LocalMove> leaves_;
  std::unordered_map<Hash, Tree> leaves_by_content_;
  std::vector<std::vector<Latest>> latest_;  // by level and local
  std::uint64_t compilations_ = 0;
  Level first_silent_level_ = 0;
  std::vector<std::unique_ptr<const StepEffect>> effects_;
  std::unordered_map<Hash, EffectId> effect_numbers_;
  std::vector<Level> reach_;
};

}  // namespace walsim::sim
