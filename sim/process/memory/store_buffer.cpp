#include "sim/process/memory/store_buffer.hpp"

#include "sim/base/text.hpp"

namespace walsim::sim {

bool StoreBuffer::may_pass(const CellBase& cell, std::size_t count) const {
  for (std::size_t i = 0; i < count; ++i) {
    if (in_order_ || stores_[i].fenced || stores_[i].cell == &cell) return false;
  }
  return true;
}

std::vector<std::size_t> StoreBuffer::ready() const {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < stores_.size(); ++i) {
    if (may_pass(*stores_[i].cell, i)) positions.push_back(i);
  }
  return positions;
}

std::vector<const HeldStore*> StoreBuffer::to(const CellBase& cell) const {
  std::vector<const HeldStore*> found;
  for (const HeldStore& store : stores_) {
    if (store.cell != &cell) continue;
    if (store.whole) found.clear();
    found.push_back(&store);
  }
  return found;
}

HeldStore StoreBuffer::take(std::size_t position) {
  HeldStore store = std::move(stores_[position]);
  if (store.fenced && position > 0) stores_[position - 1].fenced = true;
  stores_.erase(stores_.begin() + static_cast<std::ptrdiff_t>(position));
  stores_.shrink_to_fit();  // or what was taken stays behind, and tells exact states apart
  return store;
}

void StoreBuffer::fence() {
  if (!in_order_ && !stores_.empty()) stores_.back().fenced = true;
}

std::string to_string(const StoreBuffer& buffer) {
  std::vector<std::string> parts;
  for (const HeldStore& store : buffer.stores()) {
    parts.push_back(store.cell->name() + " = " + store.text);
    if (store.fenced) parts.emplace_back("barrier");
  }
  return "[" + join(parts, ", ") + "]";
}

}  // namespace walsim::sim
