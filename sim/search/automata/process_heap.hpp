// What one process has allocated, in a form that can be copied, compared and put back.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/base/hooks.hpp"
#include "sim/base/untied.hpp"
#include "sim/search/base/huge_array.hpp"

namespace walsim::sim {

using Word = std::uint64_t;

// Each call site and class of sizes has slots of its own, zeroed when taken. So an address says
// next to nothing about the past, and equal states mostly have equal bytes.
class ProcessHeap final : public Hooks {
 public:
  void append_to(std::vector<Word>& image);
  void restore(std::span<const Word> image);

  // Stands for `bytes`, and for all blocks that they seem to point to.
  [[nodiscard]] Hash hash_with_blocks(Hash seed, Bytes bytes) const;

  // What the process has done that no image holds, or null. It completes "the process ...".
  const char* trouble = nullptr;
  bool may_free_others = false;
  bool is_making_exception = false;
  Hooks* statics = nullptr;  // who is to hear of those that are initialised

  std::optional<std::size_t> size_of(const void* block) const override;
  bool release(void* block) override;
  void* allocate(std::size_t size, const void* site) override;
  void will_free() override {
    if (!may_free_others && trouble == nullptr) trouble = "frees memory that it did not allocate";
  }
  Hooks* will_initialize_static() override {
    return statics != nullptr ? statics->will_initialize_static() : nullptr;
  }
  void initialized_static() override {
    if (statics != nullptr) statics->initialized_static();
  }
  void will_make_exception() override { is_making_exception = true; }
  void will_throw() override { is_making_exception = false; }
  void will_keep_exception() override { trouble = "keeps an exception in a std::exception_ptr"; }

 private:
  using SlotId = std::uint32_t;
  static constexpr std::size_t kWords = (std::size_t{16} << 20U) / sizeof(Word);

  struct Slot {
    std::size_t start;
    std::size_t capacity;
    std::size_t words = 0;  // in use
    bool live = false;
  };

  [[nodiscard]] std::optional<SlotId> slot_at(Word address) const;
  [[nodiscard]] std::span<Word> words_of(SlotId id) const;

  HugeArray<Word> words_{kWords, Pages::small};
  std::vector<Slot> slots_;  // in order of address
  std::unordered_map<Hash, std::vector<SlotId>> by_site_;
  std::vector<SlotId> live_;
  HookListing listing_{*this};
};

}  // namespace walsim::sim
