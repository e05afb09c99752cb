#include "sim/search/sets/layout.hpp"

namespace walsim::sim {

Layout::Layout(const StateSpace& space, const Ownership& ownership) : places_(space.width()) {
  const auto& [owners, order] = ownership;
  for (const ProcessId id : order) {
    Column column{id, {static_cast<std::uint32_t>(space.slot(id))}};
    for (std::uint32_t cell = 0; cell < owners.size(); ++cell) {
      if (owners[cell] == id) column.slots.push_back(cell);
    }
    for (std::uint32_t part = 0; part < column.slots.size(); ++part) {
      places_[column.slots[part]] = {levels(), part};
    }
    levels_.push_back(std::move(column));
  }
}

Local Layout::number(Level level) {
  Column& column = levels_[level];
  const Hash hash = mix_bytes(0, scratch_.data(), scratch_.size() * sizeof(Code));
  const auto [entry, is_new] = column.numbers.try_emplace(hash, column.numbers.size());
  if (is_new) column.parts.insert(column.parts.end(), scratch_.begin(), scratch_.end());
  return entry->second;
}

Local Layout::local_in(Level level, StateView state) {
  scratch_.clear();
  for (const std::uint32_t slot : slots(level)) scratch_.push_back(state[slot]);
  return number(level);
}

Local Layout::with_part(Level level, Local local, std::uint32_t part, Code value) {
  const auto old = parts(level, local);
  if (old[part] == value) return local;
  scratch_.assign(old.begin(), old.end());
  scratch_[part] = value;
  return number(level);
}

std::vector<Local> Layout::tuple_of(StateView state) {
  std::vector<Local> tuple;
  for (Level level = 0; level < levels(); ++level) tuple.push_back(local_in(level, state));
  return tuple;
}

void Layout::put(Level level, Local local, State& state) const {
  const auto values = parts(level, local);
  for (std::size_t part = 0; part < values.size(); ++part) state[slots(level)[part]] = values[part];
}

State Layout::join(State shared, std::span<const Local> tuple) const {
  for (Level level = 0; level < levels(); ++level) put(level, tuple[level], shared);
  return shared;
}

State Layout::shared_part(State state) const {
  for (std::size_t slot = 0; slot < state.size(); ++slot) {
    if (places_[slot].level != kShared) state[slot] = 0;
  }
  return state;
}

}  // namespace walsim::sim
