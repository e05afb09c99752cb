// The stores that a process has made, and that no other process can see yet.
#pragma once

#include <string>
#include <vector>

#include "sim/process/process.hpp"

namespace walsim::sim {

class StoreBuffer {
 public:
  explicit StoreBuffer(bool in_order) : in_order_(in_order) {}

  [[nodiscard]] const std::vector<HeldStore>& stores() const { return stores_; }

  // Whether a store to `cell` may reach memory before the oldest `count` stores.
  [[nodiscard]] bool may_pass(const CellBase& cell, std::size_t count) const;

  // The positions of the stores that may reach memory next.
  [[nodiscard]] std::vector<std::size_t> ready() const;

  // What a load of `cell` must see on top of memory, oldest first.
  [[nodiscard]] std::vector<const HeldStore*> to(const CellBase& cell) const;

  void add(HeldStore store) { stores_.push_back(std::move(store)); }
  HeldStore take(std::size_t position);

  // No later store may pass those that are held now.
  void fence();

 private:
  bool in_order_;
  std::vector<HeldStore> stores_;
};

std::string to_string(const StoreBuffer& buffer);

}  // namespace walsim::sim
