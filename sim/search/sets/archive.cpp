#include "sim/search/sets/archive.hpp"

#include <algorithm>

#include "sim/search/base/packing.hpp"

namespace walsim::sim {
namespace {

// A node is its size, doubled and plus one on the last level, and then its branches. Values and
// nodes are written as differences, which are small.
class NodeWriter {
 public:
  explicit NodeWriter(const Nodes& nodes) : nodes_(nodes), numbers_(nodes.size()) {}

  // Its number: kEmpty and kUnit are their own.
  Code write(Set set) {
    if (set == kEmpty || set == kUnit) return set;
    if (const Code known = numbers_[nodes_.ordinal(set)]; known != 0) return known;
    const auto branches = nodes_.branches(set);
    const bool is_last = branches[0].rest == kUnit;
    if (!is_last) std::ranges::for_each(branches, [&](Branch branch) { write(branch.rest); });
    codes.push_back(static_cast<Code>(branches.size() * 2) + (is_last ? 1 : 0));
    Code value = 0;
    for (const Branch branch : branches) {
      codes.push_back(branch.value - std::exchange(value, branch.value));
      if (!is_last) codes.push_back(next_ - numbers_[nodes_.ordinal(branch.rest)]);
    }
    return numbers_[nodes_.ordinal(set)] = next_++;
  }

  std::vector<Code> codes;

 private:
  const Nodes& nodes_;
  std::vector<Code> numbers_;  // by ordinal
  Code next_ = kUnit + 1;
};

// The sets by number.
std::vector<Set> read_nodes(Diagram& diagram, std::span<const Code> codes) {
  std::vector<Set> sets{kEmpty, kUnit};
  std::vector<Branch> branches;
  for (auto code = codes.begin(); code != codes.end();) {
    const bool is_last = *code % 2 == 1;
    branches.resize(*code++ / 2);
    Code value = 0;
    for (Branch& branch : branches) {
      branch.value = value += *code++;
      branch.rest = is_last ? kUnit : sets[sets.size() - *code++];
    }
    sets.push_back(diagram.make(branches));
  }
  return sets;
}

}  // namespace

std::span<const VectorId> Archive::unpacked() {
  while (listed_ < vectors_.all().size()) unpacked_.push_back(listed_++);
  return unpacked_;
}

void Archive::put_away(Diagram& diagram, FunctionRef<bool(VectorId)> is_behind, Orbit orbit) {
  std::vector<VectorId> done;
  for (const VectorId id : unpacked()) {
    const Vectors::Entry& entry = vectors_[id];
    if (entry.waiting == kEmpty && entry.last_used != round_ && is_behind(id)) done.push_back(id);
  }
  ++round_;
  if (done.empty()) return;
  pack_box(diagram, done, orbit);
  std::erase_if(unpacked_, [&](VectorId id) { return vectors_[id].box != Vectors::kNoBox; });
}

void Archive::pack_box(Diagram& diagram, std::span<const VectorId> ids, Orbit orbit) {
  Box box{.bytes = {}, .vectors = ids.size()};
  NodeWriter writer(diagram.nodes());
  std::vector<Code> roots;
  for (const VectorId id : ids) {
    roots.insert(roots.end(), {id, writer.write(vectors_[id].expanded)});
    box.states += diagram.count(vectors_[id].expanded) * orbit(id);
  }
  writer.codes.insert(writer.codes.end(), roots.begin(), roots.end());
  box.codes = writer.codes.size();
  const HugeArray<std::uint8_t> room(box.codes * kMostBytesPerCode);
  box.bytes.assign(&room[0], pack(writer.codes, &room[0]));
  boxes_.push_back(std::move(box));
  for (const VectorId id : ids) {
    vectors_[id].expanded = kEmpty;
    vectors_[id].box = static_cast<std::uint32_t>(boxes_.size() - 1);
  }
}

void Archive::unpack_box(Diagram& diagram, std::uint32_t number) {
  Box& box = boxes_[number];
  std::vector<Code> codes(box.codes);
  unpack(box.bytes.data(), codes);
  const std::size_t first_root = codes.size() - 2 * box.vectors;
  const std::vector<Set> sets = read_nodes(diagram, std::span(codes).first(first_root));
  for (std::size_t i = first_root; i < codes.size(); i += 2) {
    Vectors::Entry& entry = vectors_[codes[i]];
    entry.expanded = sets[codes[i + 1]];
    entry.box = Vectors::kNoBox;
    entry.last_used = round_;
    unpacked_.push_back(codes[i]);
  }
  box = {};
}

StateCount Archive::states(Diagram& diagram, Orbit orbit) {
  StateCount sum = 0;
  for (const Box& box : boxes_) sum += box.states;
  for (const VectorId id : unpacked()) {
    const Vectors::Entry& entry = vectors_[id];
    sum += std::max(diagram.count(entry.expanded), diagram.count(entry.waiting)) * orbit(id);
  }
  return sum;
}

}  // namespace walsim::sim
