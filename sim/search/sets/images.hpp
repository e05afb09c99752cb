// Steps taken by a whole set of states at once. All its states have the same shared cells.
#pragma once

#include <span>
#include <vector>

#include "sim/search/sets/buckets.hpp"
#include "sim/search/sets/moves.hpp"

namespace walsim::sim {

// Some states after the steps that have one effect, with all but its shared writes applied.
struct Image {
  EffectId effect;
  Set set;
};

// A step is completed at the highest level that it concerns, and the parts of a set below that are
// closed first. That is saturation: few of the sets on the way to the result are much larger than
// it.
class Images : Pinned {
 public:
  // Which steps close() takes: all that leave the vector alone, or only those within one level.
  enum class Closure : bool { vector, level };

  Images(const Workshop& shop, Diagram& diagram, Moves& moves);

  // Sets the shared cells for the operations below.
  void focus(StateView shared, Closure closure = Closure::vector);

  // Whether the moves have come to concern levels that close() took no heed of. If so, focus again.
  [[nodiscard]] bool is_outdated() const { return revision_ != moves_.revision(); }

  // Adds all that those steps lead to, or some of it once the diagram's work has reached `limit`.
  Set close(Set set, std::uint64_t limit = UINT64_MAX);
  [[nodiscard]] bool was_cut_short() const { return was_cut_short_; }

  // What the other steps lead to, from some or all of a closed set. Valid until the next call.
  std::span<const Image> successors(Set set);

  // The states in which no process is ready.
  Set at_rest(Set set);

  // Call it when the diagram has been collected.
  void forget() { lists_.clear(); }
  [[nodiscard]] std::size_t bytes() const { return lists_.size() * sizeof(Image); }

 private:
  // A place in lists_, which holds a length and then that many images.
  using List = std::uint32_t;

  // Which steps are fired. For `readiness`, a process that is ready has one, which is kReady.
  enum class Wanted : std::uint8_t { all, within_vector, readiness };

  // A step that has been seen to at one level and all below it.
  struct Outcome {
    EffectId effect;
    Branch branch;
  };

  struct Scratch {
    Hash view = 0;             // of the shared cells that this level and those below depend on
    std::vector<Set> rest_of;  // by local: what lies below it in the node that is being closed
    std::vector<std::uint8_t> is_open;  // by local: whether it is waiting in `open`
    std::vector<Local> open;            // those whose rest has grown, and is yet to be passed on
    std::vector<Branch> branches;
    std::vector<Outcome> outcomes;
    Buckets buckets;
  };

  Set close_from(Level level, Set set);
  void spread(Level level);
  void pass_on(Scratch& here, Branch branch);
  void cross_levels(Level level, Branch branch);
  List fire(Level level, Set set);
  void settle_effects(Level level, Set rest, const Moves::Span& own);
  void settle_all(Level level, Branch branch, const Moves::Span& own);
  List fire_alone(Level level, Set set, Level mover, Hash assumptions);
  [[nodiscard]] Hash wanted_offset() const;
  void settle_own(Level level, LocalMove move, Set rest);
  void settle_deeper(Level level, Local local, List below, Hash assumptions);
  void add_outcome(Level level, EffectId effect, Branch branch);
  List finish(Level level);
  List split(Level level, Set set, std::uint32_t slot);
  Set assign(Level level, Set set, Write write);
  Local with_write(Local local, Write write);
  Set maybe_at_rest(Level level, Set set);

  const Workshop& shop_;
  const Layout& layout_;
  Diagram& diagram_;
  Moves& moves_;
  Closure closure_ = Closure::vector;
  std::size_t revision_ = 0;
  std::uint64_t limit_ = 0;
  bool was_cut_short_ = false;
  Wanted wanted_ = Wanted::all;
  State cells_;
  std::vector<Scratch> levels_;
  std::vector<Image> lists_;
};

}  // namespace walsim::sim
