#include "sim/search/sets/archive.hpp"

#include <algorithm>

namespace walsim::sim {

std::span<const VectorId> Archive::unpacked() {
  while (listed_ < vectors_.all().size()) unpacked_.push_back(listed_++);
  return unpacked_;
}

void Archive::put_away(FunctionRef<bool(VectorId)> is_behind, Orbit orbit) {
  std::vector<VectorId> done;
  for (const VectorId id : unpacked()) {
    const Vectors::Entry& entry = vectors_[id];
    if (entry.waiting == kEmpty && entry.last_used != round_ && is_behind(id)) done.push_back(id);
  }
  ++round_;
  if (done.empty()) return;
  pack_box(done, orbit);
  std::erase_if(unpacked_, [&](VectorId id) { return vectors_[id].box != Vectors::kNoBox; });
}

void Archive::pack_box(std::span<const VectorId> ids, Orbit orbit) {
  std::vector<Set> sets;
  StateCount states = 0;
  for (const VectorId id : ids) {
    sets.push_back(vectors_[id].expanded);
    add_states(states, diagram_.count(sets.back()), orbit(id));
  }
  boxes_.push_back({{ids.begin(), ids.end()}, packer_.pack(diagram_.nodes(), sets), states});
  for (const VectorId id : ids) {
    vectors_[id].expanded = kEmpty;
    vectors_[id].box = static_cast<std::uint32_t>(boxes_.size() - 1);
  }
}

void Archive::unpack_box(std::uint32_t number) {
  Box& box = boxes_[number];
  const std::vector<Set> sets = box.sets.unpack(diagram_);
  for (std::size_t i = 0; i < sets.size(); ++i) {
    Vectors::Entry& entry = vectors_[box.vectors[i]];
    entry.expanded = sets[i];
    entry.box = Vectors::kNoBox;
    entry.last_used = round_;
    unpacked_.push_back(box.vectors[i]);
  }
  box = {};
}

StateCount Archive::states(Orbit orbit) {
  StateCount sum = 0;
  for (const Box& box : boxes_) add_states(sum, box.states);
  for (const VectorId id : unpacked()) {
    const Vectors::Entry& entry = vectors_[id];
    add_states(sum, std::max(diagram_.count(entry.expanded), diagram_.count(entry.waiting)),
               orbit(id));
  }
  return sum;
}

}  // namespace walsim::sim
