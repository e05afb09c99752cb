// Values of a cell that a search takes for one, and that differ in what their fields() leaves out.
// Whoever reads the one must do the same with each of the others.
#pragma once

#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "sim/search/automata/edge.hpp"

namespace walsim::sim {

class Lookalikes {
 public:
  // Whether this is the first time that `value` has come with such other parts.
  bool is_new(Write value, Hash untied) { return seen_.insert(mix(untied, value)).second; }
  void add(const CellBase& cell, Code value, Code exact);

  // Calls `visit` with each way to replace some of the edge's inputs, starting with none, for as
  // long as it returns true.
  bool all_stand_ins(const Edge& edge, FunctionRef<bool(std::span<const Write>)> visit) const;

  [[nodiscard]] std::size_t size() const { return size_; }

  // The name of a cell that has had too many to keep, if any.
  std::string overflowed;

 private:
  bool extend(std::span<const Input> inputs, std::vector<Write>& chosen,
              FunctionRef<bool(std::span<const Write>)> visit) const;

  std::unordered_set<Hash> seen_;
  std::map<std::pair<std::uint32_t, Code>, std::vector<Code>> by_value_;
  std::size_t size_ = 0;
};

}  // namespace walsim::sim
