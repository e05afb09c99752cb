#include "sim/base/untied.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

namespace walsim::sim {

void for_each_word(Bytes bytes, FunctionRef<void(std::uintptr_t)> visit) {
  std::uintptr_t word = 0;
  for (std::size_t at = -reinterpret_cast<std::uintptr_t>(bytes.data()) % sizeof(word);
       at + sizeof(word) <= bytes.size(); at += sizeof(word)) {
    std::memcpy(&word, &bytes[at], sizeof(word));
    visit(word);
  }
}

void detail::visit_gaps(Bytes whole, std::span<Bytes> members, bool all_counted,
                        BytesVisitor visit) {
  const auto start = [](Bytes bytes) { return bytes.data(); };
  std::ranges::sort(members, {}, start);
  if (all_counted && std::ranges::adjacent_find(members, {}, start) == members.end()) return;
  const std::byte* next = whole.data();
  const std::byte* const end = next + whole.size();
  for (const Bytes member : members) {
    if (std::less()(member.data(), next) || !std::less()(member.data(), end)) continue;
    if (member.data() != next) visit({next, member.data()});
    next = member.data() + member.size();
  }
  if (next != end) visit({next, end});
}

}  // namespace walsim::sim
