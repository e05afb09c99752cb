// Forgets which states of a reader go with which of the other processes. That only adds states, so
// what holds of the result holds of the system; but a failure in it may be false.
#pragma once

#include <unordered_map>
#include <vector>

#include "sim/search/sets/diagram.hpp"
#include "sim/search/sets/moves.hpp"

namespace walsim::sim {

// The last levels, as far as they have been seen to write nothing outside themselves.
struct Readers {
  Readers(const Automata& automata, const Layout& layout);

  [[nodiscard]] bool empty() const { return exposed.empty(); }

  Level first;
  std::vector<std::vector<Layout::Place>> exposed;  // from `first` on: what other processes read
};

// One thread's own.
class Loosening : Pinned {
 public:
  Loosening(const Readers& readers, Diagram& diagram, Moves& moves);

  // Lets each reader be in any of its states in `set` that others cannot tell from the one it is
  // in.
  Set loosen(Set set);

 private:
  // Locals that expose the same values are of one kind.
  using Kind = std::uint32_t;

  struct Column {
    std::vector<Kind> kinds;  // by local
    std::unordered_map<Hash, Kind> numbers;
    std::vector<Branch> branches;
    Set locals = kEmpty;  // all that it has in the set, as tuples of one
    Hash operation = 0;   // stands for those, and the same of the deeper levels
  };

  Kind kind_of(Level level, Local local);
  Set project(Level level, Set set, Level wanted);
  Set outline(Level level, Set set);
  Set fill(Level level, Set kinds);
  Set graft(Level level, Set set);

  const Readers& readers_;
  Diagram& diagram_;
  Moves& moves_;
  std::vector<Column> levels_;
};

}  // namespace walsim::sim
