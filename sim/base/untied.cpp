#include "sim/base/untied.hpp"

#include <algorithm>
#include <functional>

namespace walsim::sim {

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
