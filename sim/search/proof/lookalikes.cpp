#include "sim/search/proof/lookalikes.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kMostOfOneValue = 64;

}  // namespace

void Lookalikes::add(const CellBase& cell, Code value, Code exact) {
  std::vector<Code>& others = by_value_[{static_cast<std::uint32_t>(cell.id()), value}];
  if (others.size() == kMostOfOneValue) {
    overflowed = cell.name();
    return;
  }
  others.push_back(exact);
  ++size_;
}

bool Lookalikes::all_stand_ins(const Edge& edge,
                               FunctionRef<bool(std::span<const Write>)> visit) const {
  if (size_ == 0) return visit({});
  std::vector<Write> chosen;
  return extend(edge.inputs, chosen, visit);
}

bool Lookalikes::extend(std::span<const Input> inputs, std::vector<Write>& chosen,
                        FunctionRef<bool(std::span<const Write>)> visit) const {
  if (inputs.empty()) return visit(chosen);
  if (!extend(inputs.subspan(1), chosen, visit)) return false;
  const auto known = by_value_.find({inputs[0].cell, inputs[0].value});
  if (known == by_value_.end()) return true;
  // A visit may add to the list.
  for (const Code exact : std::vector(known->second)) {
    chosen.push_back({inputs[0].cell, exact});
    if (!extend(inputs.subspan(1), chosen, visit)) return false;
    chosen.pop_back();
  }
  return true;
}

}  // namespace walsim::sim
