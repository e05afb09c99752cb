// How the search by sets divides a state: a vector of shared cells, and one level for each process.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/search/sets/owners.hpp"

namespace walsim::sim {

// Numbers what one level can hold: a node of its process, with values for the cells that it owns.
using Local = std::uint32_t;
using Level = std::uint32_t;

// All threads share it. While they run, whatever numbers locals or reads their parts needs the
// desk's lock.
class Layout : Pinned {
 public:
  static constexpr Level kShared = UINT32_MAX;

  // Where a slot of a State is kept: in the vector, or as one part of a level's locals.
  struct Place {
    Level level = kShared;
    std::uint32_t part = 0;
  };

  Layout(const StateSpace& space, const Ownership& ownership);

  [[nodiscard]] std::size_t width() const { return places_.size(); }
  [[nodiscard]] Level levels() const { return static_cast<Level>(levels_.size()); }
  [[nodiscard]] ProcessId process(Level level) const { return levels_[level].process; }
  [[nodiscard]] Place place(std::size_t slot) const { return places_[slot]; }
  [[nodiscard]] std::size_t locals(Level level) const { return levels_[level].numbers.size(); }

  // The slots that make up a local: the node's, then those of the cells.
  [[nodiscard]] std::span<const std::uint32_t> slots(Level level) const {
    return levels_[level].slots;
  }

  // Valid until the next local is numbered.
  [[nodiscard]] std::span<const Code> parts(Level level, Local local) const {
    const std::size_t width = slots(level).size();
    return std::span(levels_[level].parts).subspan(local * width, width);
  }

  [[nodiscard]] std::span<const Code> all_parts(Level level) const { return levels_[level].parts; }

  Local local_in(Level level, StateView state);
  Local with_part(Level level, Local local, std::uint32_t part, Code value);
  std::vector<Local> tuple_of(StateView state);

  void put(Level level, Local local, State& state) const;
  [[nodiscard]] State join(State shared, std::span<const Local> tuple) const;

  // The state with 0 in every slot that a level holds.
  [[nodiscard]] State shared_part(State state) const;

 private:
  struct Column {
    ProcessId process{};
    std::vector<std::uint32_t> slots{};
    std::vector<Code> parts{};
    std::unordered_map<Hash, Local> numbers{};
  };

  Local number(Level level);

  std::vector<Column> levels_;
  std::vector<Place> places_;
  std::vector<Code> scratch_;
};

}  // namespace walsim::sim
