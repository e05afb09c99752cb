#include "cli/output/table.hpp"

#include <algorithm>

#include "sim/base/text.hpp"

namespace walsim::cli {
namespace {

constexpr std::size_t kColumnGap = 2;
constexpr std::size_t kNarrowestColumn = 40;

// In characters, without those that select a style.
std::size_t width(std::string_view text) {
  std::size_t count = 0;
  bool in_style = false;
  for (const char c : text) {
    const bool continues_character = (static_cast<unsigned char>(c) & 0xC0U) == 0x80U;
    if (c == '\033') in_style = true;
    if (!in_style && !continues_character) ++count;
    if (c == 'm') in_style = false;
  }
  return count;
}

}  // namespace

std::string wrap(std::string_view lead, std::string_view text, std::size_t columns) {
  const std::size_t indent = width(lead);
  const std::size_t last_column = std::max(columns, indent + kNarrowestColumn);
  std::string lines(lead);
  std::size_t column = indent;
  for (const std::string_view word : sim::split(text, " \n")) {
    if (column > indent && column + 1 + width(word) > last_column) {
      lines += "\n" + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      lines += ' ';
      ++column;
    }
    lines += word;
    column += width(word);
  }
  lines.erase(lines.find_last_not_of(' ') + 1);
  return lines + "\n";
}

std::string format_table(const Table& rows, std::size_t indent, std::size_t columns) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string lead(indent, ' ');
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      lead += row[i] + std::string(widths[i] - width(row[i]) + kColumnGap, ' ');
    }
    text += wrap(lead, row.empty() ? "" : row.back(), columns);
  }
  return text;
}

}  // namespace walsim::cli
