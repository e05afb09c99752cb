#include "sim/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace walsim::sim {
namespace {

constexpr std::size_t kLongestQuotedName = 80;
constexpr std::size_t kMostChoicesListed = 16;

// Two neighbours that are swapped count as one slip.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  std::vector<std::size_t> above;
  for (std::size_t f = 0; f < from.size(); ++f) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    ++row[0];
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = above[i - 1] + (from[f] == to[i - 1] ? 0 : 1);
      row[i] = std::min({replaced, above[i] + 1, row[i - 1] + 1});
      if (f > 0 && i > 1 && from[f] == to[i - 2] && from[f - 1] == to[i - 1]) {
        row[i] = std::min(row[i], two_above[i - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (;;) {
    const std::size_t end = text.find_first_of(separators);
    parts.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string unknown_name(std::string_view kind, std::string_view name,
                         const std::vector<std::string>& known) {
  name = name.substr(0, kLongestQuotedName);
  const std::string typed = lowercase(name);
  const std::string* nearest = nullptr;
  std::size_t least = typed.size() / 3 + 2;
  for (const std::string& candidate : known) {
    const std::string lower = lowercase(candidate);
    const bool is_part = typed.size() > 3 && lower.find(typed) != std::string::npos;
    const std::size_t distance =
        std::min(edit_distance(typed, lower), is_part ? std::size_t{2} : std::string::npos);
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  std::string message = fmt::format("unknown {} \"{}\"", kind, name);
  if (nearest != nullptr) return fmt::format("{}; did you mean \"{}\"?", message, *nearest);
  if (known.empty() || known.size() > kMostChoicesListed) return message;
  return fmt::format("{}; the choices are {}", message, join(known, ", "));
}

}  // namespace walsim::sim
