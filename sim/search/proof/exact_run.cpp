#include "sim/search/proof/exact_run.hpp"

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
ExactRun::ExactRun(System& system, ProcessId id, PlainMemory& plain, Lookalikes& lookalikes)
    : SoloRun(system), plain_(plain), lookalikes_(lookalikes) {
  keeps_keys = false;
  wipes_stack = true;
  for (const Bytes count : plain_.shared_counts()) append_bytes(first_counts_, count);
  {
    const HookScope scope(heap_.get());
    start(id);
  }
  clear_latest();
  plain_.accept_variables();
}

ExactRun::~ExactRun() {
  abandon();
  std::span<const Word> counts = first_counts_;
  for (const std::span<std::byte> count : plain_.shared_counts()) counts = put_back(counts, count);
  // Something outside the process may have come to own one of its blocks.
  if (heap_->trouble != nullptr || plain_.change() != nullptr) std::ignore = heap_.release();
}

const char* ExactRun::trouble() const {
  if (heap_->trouble != nullptr) return heap_->trouble;
  if (heap_->is_making_exception) return "takes a step in the operand of a throw";
  return process().fiber().has_exception() ? "takes a step while it handles an exception" : nullptr;
}

void ExactRun::save(ExactState& state) {
  state.words.clear();
  heap_->append_to(state.words);
  state.heap_words = state.words.size();
  for (const Bytes count : plain_.shared_counts()) append_bytes(state.words, count);
  const Bytes stack = process().fiber().live_stack();
  append_bytes(state.words, stack);
  deepest_ = std::max(deepest_, stack.size());
}

void ExactRun::restore(const ExactState& state) {
  std::span<const Word> words = state.words;
  heap_->restore(words.first(state.heap_words));
  words = words.subspan(state.heap_words);
  for (const std::span<std::byte> count : plain_.shared_counts()) words = put_back(words, count);
  const std::span<std::byte> stack = process().fiber().live_stack();
  put_back(words, stack);
  const std::size_t beyond =
      std::max(std::min(deepest_ + kBytesWipedBeyond, Fiber::kUsableStack), stack.size()) -
      stack.size();
  std::memset(stack.data() - beyond, 0, beyond);
}

bool ExactRun::follows(const Edge& edge, std::span<const Write> stand_ins) {
  stand_ins_ = stand_ins;
  bool same = false;
  try {
    const HookScope scope(heap_.get());
    same = retraces(edge);
  } catch (...) {
    // The edge was learned without one.
  }
  plain_.compare();
  if (same) {
    for (const Write write : latest().writes) note_lookalike(*system().cells()[write.cell]);
    same = did_the_rest(edge);
  }
  // No cell may keep a pointer into the heap.
  for (CellBase* cell : supplied_) cell->renew(0);
  supplied_.clear();
  clear_latest();
  return same;
}

// A step may take over what the value owns, so that must be on the process's heap.
void ExactRun::supply(CellBase& cell, std::optional<Code> value) {
  const HookScope none(nullptr);
  if (std::ranges::count(supplied_, &cell) == 0) {
    supplied_.push_back(&cell);
  } else if (!value) {
    return;
  }
  const auto stand_in = std::ranges::find(stand_ins_, cell.id(), &Write::cell);
  renew_on_heap(cell, value && stand_in != stand_ins_.end() ? stand_in->value : value.value_or(0));
}

void ExactRun::renew_on_heap(CellBase& cell, Code value) {
  const HookScope scope(heap_.get());
  heap_->may_free_others = true;
  cell.renew(value);
  heap_->may_free_others = false;
}

std::optional<Hash> ExactRun::hash_untied(const CellBase& cell) const {
  std::optional<Hash> digest;
  cell.visit_untied(
      [&](Bytes bytes) { digest = heap_->hash_with_blocks(digest.value_or(0), bytes); });
  return digest;
}

void ExactRun::note_lookalike(CellBase& cell) {
  const std::optional<Hash> written = hash_untied(cell);
  if (!written) return;
  const Write value{static_cast<std::uint32_t>(cell.id()), cell.encode()};
  if (!lookalikes_.is_new(value, *written)) return;
  const Code exact = cell.save();
  renew_on_heap(cell, value.value);
  if (hash_untied(cell) != written) lookalikes_.add(cell, value.value, exact);
}

}  // namespace walsim::sim
