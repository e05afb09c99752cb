#include "sim/search/liveness/state_graph.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/search/huge_array.hpp"

namespace walsim::sim {
namespace {

// States expanded before any look-up, so that the table's cache misses overlap.
constexpr std::size_t kBatch = 32;

// Makes sure of the budget before `list` doubles.
template <class T>
void make_room_in(std::vector<T>& list, std::size_t more, Budget& budget) {
  if (list.size() + more > list.capacity()) budget.make_room(list.size() * sizeof(T));
}

}  // namespace

// Numbers fingerprints in the order in which they are first seen.
class StateGraph::Numbering {
 public:
  [[nodiscard]] Vertex size() const { return size_; }

  void reserve(std::size_t more, Budget& budget) {
    while (size_ + more > slots_.size() / 4 * 3) {
      budget.make_room(2 * slots_.size() * sizeof(Slot));
      const HugeArray<Slot> old = std::exchange(slots_, HugeArray<Slot>(2 * slots_.size()));
      --shift_;
      for (const Slot& slot : old.all()) {
        if (slot.number_after != 0) place_of(slot.print) = slot;
      }
    }
  }

  void prefetch(Hash print) const { __builtin_prefetch(&slots_[print >> shift_], 1); }

  Vertex number(Hash print) {
    Slot& slot = place_of(print);
    if (slot.number_after == 0) slot = {print, ++size_};
    return slot.number_after - 1;
  }

 private:
  static constexpr unsigned kFirstBits = 10;

  struct [[gnu::packed]] Slot {
    Hash print;
    Vertex number_after;  // 0 in a free slot
  };

  Slot& place_of(Hash print) {
    std::size_t i = print >> shift_;
    while (slots_[i].number_after != 0 && slots_[i].print != print) {
      i = (i + 1) & (slots_.size() - 1);
    }
    return slots_[i];
  }

  HugeArray<Slot> slots_{std::size_t{1} << kFirstBits};
  unsigned shift_ = 64 - kFirstBits;
  Vertex size_ = 0;
};

StateGraph::StateGraph(StateSpace& space, Budget& budget, State start,
                       std::vector<const Cell<Tickets>*> watched)
    : space_(space),
      budget_(budget),
      start_(std::move(start)),
      watched_(std::move(watched)),
      successors_(kBatch) {
  if (space.automata().process_count() > kMostGraphProcesses) {
    throw OutOfBudget(fmt::format("there are more than {} processes", kMostGraphProcesses));
  }
  Numbering numbering;
  numbering.number(fingerprint(start_));
  const std::size_t stride = kBatch * space.width();
  for (std::vector<Code> level = start_, next; !level.empty(); level.swap(next)) {
    next.clear();
    for (std::size_t done = 0; done < level.size(); done += stride) {
      expand(std::span(level).subspan(done, std::min(stride, level.size() - done)), numbering,
             next);
    }
  }
}

void StateGraph::expand(std::span<const Code> batch, Numbering& numbering,
                        std::vector<Code>& next_level) {
  const std::size_t width = space_.width();
  const std::size_t count = batch.size() / width;
  prints_.clear();
  for (std::size_t i = 0; i < count; ++i) {
    budget_.tick();
    const StateView state = batch.subspan(i * width, width);
    space_.expand(state, successors_[i]);
    note_situation(state);
    const Hash before = fingerprint(state);
    for (const Edge* step : successors_[i].steps) {
      Hash& print = prints_.emplace_back(before);
      space_.for_each_change(state, successors_[i], *step, [&](std::size_t slot, Code value) {
        print += slot_hash(slot, value) - slot_hash(slot, state[slot]);
      });
      numbering.prefetch(print);
    }
  }

  if (graph_.arcs.size() + prints_.size() >= UINT32_MAX) {
    throw OutOfBudget("there are more steps than it can number");
  }
  numbering.reserve(prints_.size(), budget_);
  make_room_in(graph_.arcs, prints_.size(), budget_);
  make_room_in(next_level, prints_.size() * width, budget_);
  auto print = prints_.begin();
  for (std::size_t i = 0; i < count; ++i) {
    const StateView state = batch.subspan(i * width, width);
    for (const Edge* step : successors_[i].steps) {
      const Vertex unused = numbering.size();
      const Vertex to = numbering.number(*print++);
      graph_.arcs.push_back(
          {to, static_cast<std::uint8_t>(step->process), step->how == Readiness::timeout});
      if (to != unused) continue;
      const auto after = next_level.insert(next_level.end(), state.begin(), state.end());
      space_.for_each_change(state, successors_[i], *step, [&](std::size_t slot, Code value) {
        after[static_cast<std::ptrdiff_t>(slot)] = value;
      });
    }
    graph_.first_arc.push_back(static_cast<ArcId>(graph_.arcs.size()));
  }
}

void StateGraph::note_situation(StateView state) {
  Hash digest = 0;
  for (const CellBase* cell : watched_) digest += slot_hash(cell->id(), state[cell->id()]);
  const auto [found, is_new] = situations_by_hash_.try_emplace(digest, situation_count());
  situation_of_.push_back(found->second);
  if (!is_new) return;
  std::vector<Tickets>& values = situations_.emplace_back();
  for (const Cell<Tickets>* cell : watched_) {
    space_.automata().system().cells()[cell->id()]->decode(state[cell->id()]);
    values.push_back(cell->get());
  }
}

Tickets StateGraph::value_in(Situation situation, const Cell<Tickets>& cell) const {
  const auto place = std::ranges::find(watched_, &cell) - watched_.begin();
  return situations_[situation].at(static_cast<std::size_t>(place));
}

Schedule StateGraph::schedule_along(const Walk& walk) const {
  Path path;
  State state = start_;
  Vertex at = 0;
  Successors successors;
  for (const ArcId id : walk) {
    space_.expand(state, successors);
    path.push_back(successors.steps[id - graph_.first_arc[at]]);
    space_.apply(state, successors, *path.back());
    at = graph_.arcs[id].to;
  }
  return schedule_of(path);
}

}  // namespace walsim::sim
