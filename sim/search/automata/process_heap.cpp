#include "sim/search/automata/process_heap.hpp"

#include <algorithm>
#include <bit>

namespace walsim::sim {

std::span<Word> ProcessHeap::words_of(SlotId id) const {
  return words_.all().subspan(slots_[id].start, slots_[id].words);
}

std::optional<ProcessHeap::SlotId> ProcessHeap::slot_at(Word address) const {
  const std::size_t word = (address - reinterpret_cast<Word>(&words_[0])) / sizeof(Word);
  if (word >= kWords || slots_.empty()) return std::nullopt;
  return std::ranges::upper_bound(slots_, word, {}, &Slot::start) - slots_.begin() - 1;
}

void* ProcessHeap::allocate(std::size_t size, const void* site) {
  // Pairs of words, for malloc()'s alignment.
  const std::size_t words = std::max<std::size_t>(size + 15, 16) / 16 * 2;
  const std::size_t capacity = std::bit_ceil(std::min(words, 2 * kWords));
  std::vector<SlotId>& own = by_site_[mix(capacity, reinterpret_cast<Word>(site))];
  auto free = std::ranges::find_if(own, [&](SlotId id) { return !slots_[id].live; });
  if (free == own.end()) {
    const std::size_t start = slots_.empty() ? 0 : slots_.back().start + slots_.back().capacity;
    if (size / sizeof(Word) > kWords || start + capacity > kWords) {
      trouble = "allocates more memory than can be compared";
      return nullptr;
    }
    free = own.insert(own.end(), static_cast<SlotId>(slots_.size()));
    slots_.push_back({start, capacity});
  }
  slots_[*free].live = true;
  slots_[*free].words = words;
  live_.push_back(*free);
  std::ranges::fill(words_of(*free), 0);
  return words_of(*free).data();
}

std::optional<std::size_t> ProcessHeap::size_of(const void* block) const {
  const std::optional<SlotId> id = slot_at(reinterpret_cast<Word>(block));
  return id ? std::optional(words_of(*id).size_bytes()) : std::nullopt;
}

bool ProcessHeap::release(void* block) {
  const std::optional<SlotId> id = slot_at(reinterpret_cast<Word>(block));
  if (!id) return false;
  slots_[*id].live = false;
  std::erase(live_, *id);
  return true;
}

void ProcessHeap::append_to(std::vector<Word>& image) {
  std::ranges::sort(live_);
  for (const SlotId id : live_) {
    image.push_back(slots_[id].words << 32U | id);
    image.insert(image.end(), words_of(id).begin(), words_of(id).end());
  }
}

void ProcessHeap::restore(std::span<const Word> image) {
  for (const SlotId id : live_) slots_[id].live = false;
  live_.clear();
  while (!image.empty()) {
    const auto id = static_cast<SlotId>(image[0]);
    slots_[id].live = true;
    slots_[id].words = image[0] >> 32U;
    live_.push_back(id);
    std::ranges::copy(image.subspan(1, slots_[id].words), words_of(id).begin());
    image = image.subspan(1 + slots_[id].words);
  }
}

Hash ProcessHeap::hash_with_blocks(Hash seed, Bytes bytes) const {
  std::vector<SlotId> reached;
  for (std::size_t done = 0;; bytes = std::as_bytes(words_of(reached[done++]))) {
    seed = mix_bytes(seed, bytes.data(), bytes.size());
    for_each_word(bytes, [&](Word word) {
      const std::optional<SlotId> id = slot_at(word);
      if (id && slots_[*id].live && std::ranges::count(reached, *id) == 0) reached.push_back(*id);
    });
    if (done == reached.size()) return seed;
  }
}

}  // namespace walsim::sim
