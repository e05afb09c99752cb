#include "sim/process/memory/window.hpp"

#include <algorithm>

#include "sim/process/memory/memory.hpp"

namespace walsim::sim {
namespace {

auto range_of(const std::vector<OldValue>& values, std::uint32_t cell) {
  return std::equal_range(values.begin(), values.end(), OldValue{cell},
                          [](const OldValue& a, const OldValue& b) { return a.cell < b.cell; });
}

}  // namespace

void Window::keep(const OldValue& value) {
  const auto end = range_of(old_values, value.cell).second;
  if (end != old_values.begin() && *std::prev(end) == value) return;
  old_values.insert(end, value);
  trim(value.cell, kOldValuesKept);
}

std::vector<OldValue> Window::newest_first(std::uint32_t cell) const {
  const auto [begin, end] = range_of(old_values, cell);
  return {std::make_reverse_iterator(end), std::make_reverse_iterator(begin)};
}

void Window::trim(std::uint32_t cell, std::size_t count) {
  const auto [begin, end] = range_of(old_values, cell);
  if (static_cast<std::size_t>(end - begin) <= count) return;
  old_values.erase(begin, end - static_cast<std::ptrdiff_t>(count));
}

std::string to_string(const Window& window) {
  return window.first ? std::to_string(window.old_values.size()) + " kept" : "none";
}

}  // namespace walsim::sim
