// One process on one stack, which can be put back into any state that it has been in.
#pragma once

#include <memory>
#include <vector>

#include "sim/search/automata/plain_memory.hpp"
#include "sim/search/automata/solo_run.hpp"
#include "sim/search/proof/lookalikes.hpp"
#include "sim/search/proof/process_heap.hpp"

namespace walsim::sim {

// All that a process's future can depend on: its heap, and its stack with the registers.
struct ExactState {
  std::vector<Word> words;
  std::size_t heap_words = 0;
};

class ExactRun final : SoloRun {
 public:
  ExactRun(System& system, ProcessId id, PlainMemory& plain, Lookalikes& lookalikes);
  ~ExactRun() override;

  using SoloRun::process;

  // Neither may be called once there is trouble().
  void save(ExactState& state);
  void restore(const ExactState& state);

  // Whether the process does what `edge` says, whatever its key. Where `stand_ins` has a value for
  // a cell, it reads that in place of the edge's.
  bool follows(const Edge& edge, std::span<const Write> stand_ins);

  // What the process has done that no ExactState holds, or null. It completes "the process ...".
  [[nodiscard]] const char* trouble() const;

 private:
  void supply(CellBase& cell, std::optional<Code> value) override;
  void will_borrow(CellBase& cell) override { supply(cell, std::nullopt); }
  void renew_on_heap(CellBase& cell, Code value);
  void note_lookalike(CellBase& cell);
  std::optional<Hash> hash_untied(const CellBase& cell) const;

  PlainMemory& plain_;
  Lookalikes& lookalikes_;
  std::unique_ptr<ProcessHeap> heap_ = std::make_unique<ProcessHeap>();
  std::vector<Word> first_counts_;
  std::size_t deepest_ = 0;  // bytes of stack
  std::span<const Write> stand_ins_;
  std::vector<CellBase*> supplied_;  // in this step
};

}  // namespace walsim::sim
