#include "sim/search/automata/ledger.hpp"

#include <memory>
#include <set>

namespace walsim::sim {

Ledger& Ledger::lasting() {
  struct Listed : Ledger {
    HookListing listing{*this};
  };
  // Behind a pointer, since thread_local variables are watched and this one changes.
  const HookScope none(nullptr);
  thread_local const auto ledger = std::make_unique<Listed>();
  return *ledger;
}

std::size_t Ledger::filter_bit(const void* block) {
  return static_cast<std::uint16_t>(reinterpret_cast<std::uintptr_t>(block) / 16);
}

void Ledger::allocated(void* block, std::size_t size) {
  sizes_[static_cast<const std::byte*>(block)] = size;
  may_have_.set(filter_bit(block));
}

std::optional<Bytes> Ledger::remove(const void* block) {
  if (!may_have_[filter_bit(block)]) return std::nullopt;
  const auto entry = sizes_.extract(static_cast<const std::byte*>(block));
  return entry ? std::optional(Bytes(entry.key(), entry.mapped())) : std::nullopt;
}

bool Ledger::release(void* block) {
  remove(block);
  return false;
}

std::vector<Bytes> Ledger::blocks() const {
  std::vector<Bytes> list;
  for (const auto& [start, size] : sizes_) list.emplace_back(start, size);
  return list;
}

std::vector<Bytes> Ledger::reachable_from(std::vector<Bytes> roots) const {
  const std::size_t first = roots.size();
  std::set<const std::byte*> seen;
  for (std::size_t i = 0; i < roots.size() && !sizes_.empty(); ++i) {
    for_each_word(Bytes(roots[i]), [&](std::uintptr_t word) {
      auto block = sizes_.upper_bound(reinterpret_cast<const std::byte*>(word));
      if (block == sizes_.begin()) return;
      const auto& [start, size] = *--block;
      if (word - reinterpret_cast<std::uintptr_t>(start) < size && seen.insert(start).second) {
        roots.emplace_back(start, size);
      }
    });
  }
  return {roots.begin() + static_cast<std::ptrdiff_t>(first), roots.end()};
}

}  // namespace walsim::sim
