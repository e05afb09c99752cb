// One process on one stack, which can be put back into any state that it has been in.
#pragma once

#include <memory>
#include <vector>

#include "sim/search/automata/plain_memory.hpp"
#include "sim/search/automata/process_heap.hpp"
#include "sim/search/automata/solo_run.hpp"

namespace walsim::sim {

// All that a process's future can depend on: its heap, and its stack with the registers.
struct ExactState {
  std::vector<Word> words;
  std::size_t heap_words = 0;
};

// The process allocates on a ProcessHeap of its own. A saved state holds addresses, so only the run
// that saved it can restore it.
class RestorableRun : protected SoloRun {
 public:
  ~RestorableRun() override;

  using SoloRun::process;

  // Neither may be called once there is trouble().
  void save(ExactState& state);
  void restore(const ExactState& state);

  // What the process has done that no ExactState holds, or null. It completes "the process ...".
  [[nodiscard]] const char* trouble() const;

 protected:
  // States are told apart by their keys, or else by their bytes.
  enum class Identity : bool { key, bytes };

  RestorableRun(System& system, ProcessId id, PlainMemory& plain, Identity identity);

  void supply(CellBase& cell, std::optional<Code> value) override;
  void renew_on_heap(CellBase& cell, Code value);

  // Call it after each step, since no cell may keep a pointer into the heap.
  void leave_step();

  [[nodiscard]] ProcessHeap& heap() const { return *heap_; }
  [[nodiscard]] PlainMemory& plain() const { return plain_; }

 private:
  void will_borrow(CellBase& cell) override { supply(cell, std::nullopt); }

  PlainMemory& plain_;
  std::unique_ptr<ProcessHeap> heap_ = std::make_unique<ProcessHeap>();
  std::vector<Word> first_counts_;
  std::size_t deepest_ = 0;          // bytes of stack
  std::vector<CellBase*> supplied_;  // in this step
};

}  // namespace walsim::sim
