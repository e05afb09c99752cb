#include "sim/search/explicit/traversal.hpp"

namespace walsim::sim {

Traversal::Traversal(StateSpace& space, Budget& budget, StateView start, Paths paths)
    : space_(space),
      budget_(budget),
      next_level_(start.begin(), start.end()),
      origins_(paths == Paths::kept ? 1 : 0) {
  place_of(fingerprint(start)) = {fingerprint(start), reached_};
}

bool Traversal::next() {
  if (visited_ == reached_) return false;
  budget_.tick();
  if (done_ == level_.size()) {
    level_.swap(next_level_);
    next_level_.clear();
    done_ = 0;
  }
  state_ = StateView(level_).subspan(done_, space_.width());
  done_ += state_.size();
  ++visited_;
  space_.expand(state_, successors_);
  while (reached_ + successors_.steps.size() > slots_.size() / 4 * 3) grow();

  // All fingerprints come before any look-up, so that the table's cache misses overlap.
  prints_.assign(successors_.steps.size(), fingerprint(state_));
  for (std::size_t i = 0; i < prints_.size(); ++i) {
    space_.for_each_change(state_, successors_, *successors_.steps[i],
                           [&](std::size_t slot, Code value) {
                             prints_[i] += slot_hash(slot, value) - slot_hash(slot, state_[slot]);
                           });
    __builtin_prefetch(&slots_[prints_[i] >> shift_], 1);
  }
  return true;
}

Traversal::Number Traversal::reach(std::size_t nth_step) {
  Slot& place = place_of(prints_[nth_step]);
  if (place.number_after != 0) return place.number_after - 1;
  place = {prints_[nth_step], ++reached_};
  if (!origins_.empty()) origins_.emplace_back(here(), successors_.steps[nth_step]);
  make_room_in(next_level_, state_.size());
  const std::size_t first = next_level_.size();
  next_level_.insert(next_level_.end(), state_.begin(), state_.end());
  space_.for_each_change(state_, successors_, *successors_.steps[nth_step],
                         [&](std::size_t slot, Code value) { next_level_[first + slot] = value; });
  return reached_ - 1;
}

void Traversal::reach_all(std::optional<ProcessId> only) {
  for (std::size_t i = 0; i < successors_.steps.size(); ++i) {
    const Edge& step = *successors_.steps[i];
    if (!step.violation && step.process == only.value_or(step.process)) reach(i);
  }
}

Path Traversal::path() const {
  Path backwards;
  for (Number at = here(); at != 0; at = origins_[at].first)
    backwards.push_back(origins_[at].second);
  return {backwards.rbegin(), backwards.rend()};
}

Traversal::Slot& Traversal::place_of(Hash print) {
  std::size_t i = print >> shift_;
  while (slots_[i].number_after != 0 && slots_[i].print != print) i = (i + 1) & (slots_.size() - 1);
  return slots_[i];
}

void Traversal::grow() {
  make_room(2 * slots_.size() * sizeof(Slot));
  const HugeArray<Slot> old = std::exchange(slots_, HugeArray<Slot>(2 * slots_.size()));
  --shift_;
  for (const Slot& slot : old.all()) {
    if (slot.number_after != 0) place_of(slot.print) = slot;
  }
}

}  // namespace walsim::sim
