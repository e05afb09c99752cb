#include "sim/search/automata/plain_memory.hpp"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <iostream>

#include "sim/process/cell.hpp"
#include "sim/process/fiber.hpp"
#include "sim/process/process.hpp"

// The linker defines these.
extern "C" std::byte __executable_start[], __data_start[], _end[];
extern "C" std::byte __start_sim_unwatched[], __stop_sim_unwatched[];

namespace walsim::sim {
namespace {

// They are compared at every step that is learned.
constexpr std::size_t kMostGlobalBytes = std::size_t{4} << 20U;

void sort_by_address(std::vector<Bytes>& list) {
  std::ranges::sort(list, {}, [](Bytes bytes) { return bytes.data(); });
}

Bytes program_thread_locals() {
  Bytes found;
  const auto look_at_first = [](dl_phdr_info* program, std::size_t /*size*/, void* result) {
    for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
      if (segment.p_type != PT_TLS) continue;
      *static_cast<Bytes*>(result) = {static_cast<std::byte*>(program->dlpi_tls_data),
                                      segment.p_memsz};
    }
    return 1;
  };
  dl_iterate_phdr(look_at_first, &found);
  return found;
}

// The word at `place`, if that points into the program's constants.
const std::byte* constant_at(const std::byte* place) {
  const std::byte* target = nullptr;
  std::memcpy(&target, place, sizeof(target));
  const bool is_inside = std::less<const void*>()(__executable_start + sizeof(target), target) &&
                         std::less<const void*>()(target, __data_start);
  return is_inside ? target : nullptr;
}

// In libstdc++, such a block starts with its virtual table, and the counts come next.
bool counts_shared_pointers(Bytes block) {
  const std::byte* table = block.size() >= 2 * sizeof(void*) ? constant_at(block.data()) : nullptr;
  const std::byte* type = table != nullptr ? constant_at(table - sizeof(void*)) : nullptr;
  const std::byte* name = type != nullptr ? constant_at(type + sizeof(void*)) : nullptr;
  return name != nullptr && memmem(name, 20, "_Sp_counted_", 12) != nullptr;
}

}  // namespace

void PlainMemory::Copy::add(Bytes bytes, const std::vector<Bytes>& holes) {
  const std::byte* next = bytes.data();
  const std::byte* const end = next + bytes.size();
  const auto keep_up_to = [&](const std::byte* stop) {
    if (stop <= next) return;
    parts_.push_back({{next, stop}, held_.size()});
    held_.insert(held_.end(), next, stop);
  };
  auto hole = std::ranges::lower_bound(holes, next, {}, [](Bytes each) { return each.data(); });
  for (; hole != holes.end() && hole->data() < end; ++hole) {
    keep_up_to(hole->data());
    next = std::max(next, hole->data() + hole->size());
  }
  keep_up_to(end);
}

void PlainMemory::Copy::forget(Bytes block) {
  std::erase_if(parts_, [&](const Part& part) {
    return part.bytes.data() >= block.data() && part.bytes.data() < block.data() + block.size();
  });
}

void PlainMemory::Copy::take() {
  for (const Part& part : parts_) std::ranges::copy(part.bytes, &held_[part.place]);
}

std::vector<Bytes> PlainMemory::Copy::parts() const {
  std::vector<Bytes> list;
  for (const Part& part : parts_) list.push_back(part.bytes);
  return list;
}

bool PlainMemory::Copy::differs() const {
  return std::ranges::any_of(parts_, [&](const Part& part) {
    return std::memcmp(part.bytes.data(), &held_[part.place], part.bytes.size()) != 0;
  });
}

PlainMemory::PlainMemory(System& system, const Builder& build) {
  if (obstacle_ == nullptr && static_cast<std::size_t>(_end - __data_start) > kMostGlobalBytes) {
    obstacle_ = "the program has more global variables than can be watched";
  }
  {
    const HookScope scope(obstacle_ == nullptr ? &blocks_ : nullptr);
    build(system);
  }
  system.freeze();
  // This moves what the values own out of the builder's blocks.
  for (CellBase* cell : system.cells()) cell->renew(cell->encode());
  if (obstacle_ != nullptr) return;
  watch_blocks(system);
  watch_variables();
}

void PlainMemory::watch_blocks(const System& system) {
  std::vector<Bytes> holes;
  for (const CellBase* cell : system.cells()) holes.push_back(cell->footprint());
  const std::vector<Bytes> blocks = blocks_.blocks();
  for (const Bytes block : blocks) {
    if (!counts_shared_pointers(block)) continue;
    holes.push_back(block.subspan(sizeof(void*), sizeof(void*)));
    counts_.emplace_back(const_cast<std::byte*>(holes.back().data()), holes.back().size());
  }
  sort_by_address(holes);
  for (const Bytes block : blocks) built_.add(block, holes);
}

void PlainMemory::watch_variables() {
  Fiber::prepare_thread();
  Ledger::lasting();
  // Printing from a model is harmless.
  std::vector<Bytes> holes{{__start_sim_unwatched, __stop_sim_unwatched},
                           bytes_of(std::cout),
                           bytes_of(std::cerr),
                           bytes_of(std::clog),
                           bytes_of(current),
                           bytes_of(detail::ticks_in_step),
                           Hooks::thread_state()};
  sort_by_address(holes);
  globals_.add({__data_start, _end}, holes);
  thread_locals_.add(program_thread_locals(), holes);
  watch_what_variables_own();
}

void PlainMemory::watch_what_variables_own() {
  std::vector<Bytes> roots = globals_.parts();
  for (const Bytes part : thread_locals_.parts()) roots.push_back(part);
  owned_ = {};
  for (const Bytes block : Ledger::lasting().reachable_from(std::move(roots))) {
    if (counts_shared_pointers(block)) continue;
    blocks_.allocated(const_cast<std::byte*>(block.data()), block.size());
    owned_.add(block, {});
  }
}

void PlainMemory::accept_variables() {
  if (!globals_.differs() && !thread_locals_.differs()) return owned_.take();
  globals_.take();
  thread_locals_.take();
  watch_what_variables_own();
}

void PlainMemory::compare() {
  if (change_ != nullptr) return;
  if (globals_.differs() || owned_.differs()) change_ = "a global or static variable";
  if (thread_locals_.differs()) change_ = "a thread_local variable";
  if (built_.differs()) change_ = "a captured variable, or a member that is no cell";
}

// Initialising a static is no change, but what came before it in the step may be.
Hooks* PlainMemory::will_initialize_static() {
  compare();
  return &Ledger::lasting();
}

bool PlainMemory::release(void* block) {
  if (const std::optional<Bytes> bytes = blocks_.remove(block)) {
    built_.forget(*bytes);
    owned_.forget(*bytes);
    std::erase_if(counts_,
                  [&](Bytes count) { return count.data() == bytes->data() + sizeof(void*); });
  }
  return false;
}

}  // namespace walsim::sim
