#include "sim/search/sets/packed_sets.hpp"

#include "sim/search/base/packing.hpp"

namespace walsim::sim {

// A node is its size, doubled and plus one on the last level, and then its branches. Values and
// nodes are written as differences, which are small. kEmpty and kUnit are their own numbers.
Code Packer::write(const Nodes& nodes, Set set) {
  if (set == kEmpty || set == kUnit) return set;
  if (const Code known = numbers_[nodes.ordinal(set)]; known != 0) return known;
  const auto branches = nodes.branches(set);
  const bool is_last = branches[0].rest == kUnit;
  for (const Branch branch : branches.first(is_last ? 0 : branches.size()))
    write(nodes, branch.rest);
  const auto number = static_cast<Code>(kUnit + 1 + written_.size());
  codes_.push_back(static_cast<Code>(branches.size() * 2) + (is_last ? 1 : 0));
  Code value = 0;
  for (const Branch branch : branches) {
    codes_.push_back(branch.value - std::exchange(value, branch.value));
    if (!is_last) codes_.push_back(number - numbers_[nodes.ordinal(branch.rest)]);
  }
  written_.push_back(nodes.ordinal(set));
  return numbers_[nodes.ordinal(set)] = number;
}

PackedSets Packer::pack(const Nodes& nodes, std::span<const Set> sets) {
  if (numbers_.size() < nodes.size()) numbers_.resize(nodes.size());
  std::vector<Code> roots;
  for (const Set set : sets) roots.push_back(write(nodes, set));
  codes_.insert(codes_.end(), roots.begin(), roots.end());
  const auto room = std::make_unique_for_overwrite<std::uint8_t[]>(
      codes_.size() * kMostBytesPerCode);  // NOLINT(*-c-arrays)
  PackedSets packed{{room.get(), sim::pack(codes_, room.get())}, codes_.size(), sets.size()};
  for (const std::uint32_t ordinal : std::exchange(written_, {})) numbers_[ordinal] = 0;
  codes_ = std::vector<Code>();
  return packed;
}

std::vector<Set> PackedSets::unpack(Diagram& diagram) const {
  std::vector<Code> all(codes);
  sim::unpack(bytes.data(), all);
  const std::span<const Code> nodes = std::span(all).first(codes - sets);
  std::vector<Set> by_number{kEmpty, kUnit};
  std::vector<Branch> branches;
  for (auto code = nodes.begin(); code != nodes.end();) {
    const bool is_last = *code % 2 == 1;
    branches.resize(*code++ / 2);
    Code value = 0;
    for (Branch& branch : branches) {
      branch.value = value += *code++;
      branch.rest = is_last ? kUnit : by_number[by_number.size() - *code++];
    }
    by_number.push_back(diagram.make(branches));
  }
  std::vector<Set> roots;
  for (const Code number : std::span(all).last(sets)) roots.push_back(by_number[number]);
  return roots;
}

}  // namespace walsim::sim
