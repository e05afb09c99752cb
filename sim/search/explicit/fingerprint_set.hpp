// The 64-bit fingerprints of the states seen so far, for many threads at once.
#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "sim/base/hash.hpp"
#include "sim/base/threads.hpp"
#include "sim/search/base/huge_array.hpp"

namespace walsim::sim {

class FingerprintSet {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return slots_.size() * sizeof(Hash); }

  // Promises room for `count` insertions, unless the set must grow first.
  bool reserve(std::size_t count) {
    if (size_.fetch_add(count) + count <= slots_.size() / 4 * 3) return true;
    release(count);
    return false;
  }

  // Gives back the part of a promise that no new fingerprint took.
  void release(std::size_t count) { size_ -= count; }

  void prefetch(Hash print) const { __builtin_prefetch(&slots_[print >> shift_], 1); }

  // True if it is new.
  bool insert(Hash print) {
    if (print == 0) print = 1;
    for (std::size_t i = print >> shift_;; i = (i + 1) & (slots_.size() - 1)) {
      const std::atomic_ref<Hash> slot(slots_[i]);
      Hash found = slot.load(std::memory_order_relaxed);
      if (found == 0 && slot.compare_exchange_strong(found, print, std::memory_order_relaxed)) {
        return true;
      }
      if (found == print) return false;
    }
  }

  // While nothing else uses the set. The top bits place a fingerprint, so each thread goes through
  // its part of both tables in order.
  void grow(std::size_t threads) {
    const HugeArray<Hash> old = std::exchange(slots_, HugeArray<Hash>(slots_.size() * 2));
    --shift_;
    const std::size_t parts = std::clamp<std::size_t>(old.size() / kSlotsWorthAThread, 1, threads);
    const auto move_part = [&](std::size_t part) {
      const std::size_t end = old.size() * (part + 1) / parts;
      for (std::size_t i = old.size() * part / parts; i < end; ++i) {
        if (old[i] != 0) insert(old[i]);
      }
    };
    in_parallel(parts, move_part);
  }

 private:
  static constexpr unsigned kFirstBits = 12;
  static constexpr std::size_t kSlotsWorthAThread = std::size_t{1} << 16U;

  HugeArray<Hash> slots_{std::size_t{1} << kFirstBits};
  unsigned shift_ = 64 - kFirstBits;
  alignas(64) std::atomic<std::size_t> size_ = 0;
};

}  // namespace walsim::sim
