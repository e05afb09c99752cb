// A process that is put through the edges of its automaton, from any of its exact states.
#pragma once

#include "sim/search/automata/restorable_run.hpp"
#include "sim/search/proof/lookalikes.hpp"

namespace walsim::sim {

class ExactRun final : public RestorableRun {
 public:
  ExactRun(System& system, ProcessId id, PlainMemory& plain, Lookalikes& lookalikes);

  // Whether the process does what `edge` says, whatever its key. Where `stand_ins` has a value for
  // a cell, it reads that in place of the edge's.
  bool follows(const Edge& edge, std::span<const Write> stand_ins);

 private:
  void supply(CellBase& cell, std::optional<Code> value) override;
  void note_lookalike(CellBase& cell);
  std::optional<Hash> hash_untied(const CellBase& cell) const;

  Lookalikes& lookalikes_;
  std::span<const Write> stand_ins_;
};

}  // namespace walsim::sim
