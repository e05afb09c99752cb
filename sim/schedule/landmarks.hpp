// What earlier runs of one system have come across, and a way back to each of those moments.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "sim/base/hash.hpp"
#include "sim/base/random.hpp"

namespace walsim::sim {

// The moves of a run, in little room.
struct Way {
  std::vector<std::uint8_t> processes;
  std::vector<std::uint32_t> answers;  // to all its questions, in order
};

// The first steps of a way.
struct Approach {
  const Way* way = nullptr;
  std::uint32_t steps = 0;
};

// For one thread. It owns the ways, so an Approach is valid for as long as this lives.
class Landmarks {
 public:
  // From the scarcest kind to the most plentiful, which would drown the others in one list.
  enum class Kind : std::uint8_t {
    step,          // an access, with the value that it leaves
    two_places,    // where two processes stand at once
    two_accesses,  // the same, with the values
  };

  // Where the next run is to note its moves. It stays valid.
  Way& new_way() { return ways_.emplace_back(); }

  void pass(Kind kind, Hash what, Approach how, Random& random);

  // Favours what few runs have passed. Now and then, and at first, it is the empty approach.
  Approach pick(Random& random);

 private:
  struct Landmark {
    Approach approach;
    std::uint32_t visits = 1;
  };

  struct List {
    std::vector<Landmark> landmarks;
    std::unordered_map<Hash, std::uint32_t> places;  // only ever looked up
  };

  std::array<List, 3> lists_;
  std::deque<Way> ways_;
};

}  // namespace walsim::sim
