#include "sim/search/automata/restorable_run.hpp"

#include <algorithm>
#include <cstring>

#include "sim/process/fiber.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kBytesWipedBeyond = 2048;

void append_bytes(std::vector<Word>& words, Bytes bytes) {
  const std::size_t start = words.size();
  words.resize(start + bytes.size() / sizeof(Word));
  std::memcpy(&words[start], bytes.data(), bytes.size());
}

// Returns the words that are left.
std::span<const Word> put_back(std::span<const Word> words, std::span<std::byte> place) {
  std::memcpy(place.data(), words.data(), place.size());
  return words.subspan(place.size() / sizeof(Word));
}

}  // namespace

// The Process and its Fiber are allocated on the heap, and so are saved with it.
RestorableRun::RestorableRun(System& system, ProcessId id, PlainMemory& plain, Identity identity)
    : SoloRun(system), plain_(plain) {
  keeps_keys = identity == Identity::key;
  wipes_stack = identity == Identity::bytes;
  for (const Bytes count : plain_.shared_counts()) append_bytes(first_counts_, count);
  {
    const HookScope scope(heap_.get());
    start(id);
  }
  clear_latest();
  plain_.accept_variables();
}

RestorableRun::~RestorableRun() {
  abandon();
  std::span<const Word> counts = first_counts_;
  for (const std::span<std::byte> count : plain_.shared_counts()) counts = put_back(counts, count);
  // Something outside the process may have come to own one of its blocks.
  if (heap_->trouble != nullptr || plain_.change() != nullptr) std::ignore = heap_.release();
}

const char* RestorableRun::trouble() const {
  if (heap_->trouble != nullptr) return heap_->trouble;
  if (heap_->is_making_exception) return "takes a step in the operand of a throw";
  return process().fiber().has_exception() ? "takes a step while it handles an exception" : nullptr;
}

void RestorableRun::save(ExactState& state) {
  state.words.clear();
  heap_->append_to(state.words);
  state.heap_words = state.words.size();
  for (const Bytes count : plain_.shared_counts()) append_bytes(state.words, count);
  const Bytes stack = process().fiber().live_stack();
  append_bytes(state.words, stack);
  deepest_ = std::max(deepest_, stack.size());
}

void RestorableRun::restore(const ExactState& state) {
  std::span<const Word> words = state.words;
  heap_->restore(words.first(state.heap_words));
  words = words.subspan(state.heap_words);
  for (const std::span<std::byte> count : plain_.shared_counts()) words = put_back(words, count);
  const std::span<std::byte> stack = process().fiber().live_stack();
  put_back(words, stack);
  if (!wipes_stack) return;
  const std::size_t beyond =
      std::max(std::min(deepest_ + kBytesWipedBeyond, Fiber::kUsableStack), stack.size()) -
      stack.size();
  std::memset(stack.data() - beyond, 0, beyond);
}

// A step may take over what the value owns, so that must be on the process's heap.
void RestorableRun::supply(CellBase& cell, std::optional<Code> value) {
  const HookScope none(nullptr);
  if (std::ranges::count(supplied_, &cell) == 0) {
    supplied_.push_back(&cell);
  } else if (!value) {
    return;
  }
  renew_on_heap(cell, value.value_or(0));
}

void RestorableRun::leave_step() {
  for (CellBase* cell : supplied_) cell->renew(0);
  supplied_.clear();
  clear_latest();
}

void RestorableRun::renew_on_heap(CellBase& cell, Code value) {
  const HookScope scope(heap_.get());
  heap_->may_free_others = true;
  cell.renew(value);
  heap_->may_free_others = false;
}

}  // namespace walsim::sim
