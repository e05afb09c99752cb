#include "sim/search/sets/vectors.hpp"

#include "sim/search/base/packing.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kFirstVectorSlots = 1024;
constexpr std::size_t kChunkBytes = 1U << 16U;

}  // namespace

Vectors::Vectors(std::size_t width) : table_(kFirstVectorSlots), scratch_(width) {}

VectorId Vectors::find(StateView shared, Hash print, std::span<const Write> writes) {
  for (const Write write : writes) {
    print += slot_hash(write.cell, write.value) - slot_hash(write.cell, shared[write.cell]);
  }
  const auto tag = static_cast<std::uint32_t>(print >> 32U);
  std::size_t place = tag & (table_.size() - 1);
  for (; table_[place].id_plus_one != 0; place = (place + 1) & (table_.size() - 1)) {
    const VectorId id = table_[place].id_plus_one - 1;
    if (table_[place].tag == tag && entries_[id].print == print) return id;
  }
  const auto id = static_cast<VectorId>(entries_.size());
  entries_.push_back({print, store(shared, writes)});
  table_[place] = {tag, id + 1};
  if (entries_.size() > table_.size() / 2) grow();
  return id;
}

const std::uint8_t* Vectors::store(StateView shared, std::span<const Write> writes) {
  scratch_.assign(shared.begin(), shared.end());
  apply_writes(scratch_, writes);
  const std::size_t most = scratch_.size() * kMostBytesPerCode;
  if (chunks_.empty() || chunk_used_ + most > chunks_.back().size()) {
    chunks_.emplace_back(kChunkBytes + most);
    chunk_used_ = 0;
  }
  std::uint8_t* packed = chunks_.back().data() + chunk_used_;
  chunk_used_ += static_cast<std::size_t>(pack(scratch_, packed) - packed);
  return packed;
}

void Vectors::load(VectorId id, State& shared) const {
  shared.resize(scratch_.size());
  unpack(entries_[id].packed, shared);
}

void Vectors::grow() {
  make_room(table_.size() * 2 * sizeof(Slot));
  const HugeArray<Slot> old = std::exchange(table_, HugeArray<Slot>(table_.size() * 2));
  for (const Slot slot : old.all()) {
    if (slot.id_plus_one == 0) continue;
    std::size_t place = slot.tag & (table_.size() - 1);
    while (table_[place].id_plus_one != 0) place = (place + 1) & (table_.size() - 1);
    table_[place] = slot;
  }
}

}  // namespace walsim::sim
