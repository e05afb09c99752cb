#include "real/diff/c_lines.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "sim/base/text.hpp"

namespace walsim::real {
namespace {

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

std::string_view without_comment(std::string_view line) {
  return sim::trim(line.substr(0, line.find("/*")));
}

bool is_label(std::string_view line) {
  const std::string_view::iterator end = std::ranges::find_if_not(line, is_name_character);
  return end != line.begin() && end != line.end() && *end == ':';
}

// Of the function that an outermost line begins to declare or define. Empty if there is none.
std::string name_in(std::string_view line) {
  const std::size_t open = line.find('(');
  if (open == std::string_view::npos || !is_name_character(line.front()) || line.find('=') < open ||
      without_comment(line).ends_with(';')) {
    return "";
  }
  std::size_t start = open;
  while (start > 0 && is_name_character(line[start - 1])) --start;
  return std::string(line.substr(start, open - start));
}

}  // namespace

bool is_blank_or_comment(std::string_view line) {
  line = sim::trim(line);
  const bool is_in_comment =
      line == "*" ||
      std::ranges::any_of(std::array{"/*", "* ", "*\t", "*/", "*---"},
                          [&](const char* start) { return line.starts_with(start); });
  if (!is_in_comment) return line.empty() || line.starts_with("//");
  const std::size_t end = line.find("*/");
  return end == std::string_view::npos || is_blank_or_comment(line.substr(end + 2));
}

bool is_continued(std::string_view line, std::string_view next) {
  line = without_comment(line);
  next = sim::trim(next);
  return !line.empty() && !next.empty() &&
         (std::string_view(",(&|=+-*?<>\"").find(line.back()) != std::string_view::npos ||
          next.starts_with("&& ") || next.starts_with("|| ") || next.starts_with("? ") ||
          next.starts_with(": "));
}

bool is_outermost(std::string_view line) {
  return !line.empty() && std::string_view(" \t#").find(line.front()) == std::string_view::npos &&
         !is_label(line);
}

FunctionTracker FunctionTracker::within(std::string_view first_line) {
  FunctionTracker tracker;
  tracker.function_ = is_outermost(first_line) ? std::optional(name_in(first_line)) : std::nullopt;
  tracker.is_in_body_ = true;
  return tracker;
}

std::optional<std::string> FunctionTracker::take(std::string_view line) {
  const bool is_outer = is_outermost(line) && !is_blank_or_comment(line);
  if (is_outer && line.front() != '{' && line.front() != '}') function_ = name_in(line);
  if (is_outer) is_in_body_ = without_comment(line).ends_with('{');
  const bool ends =
      is_outer ? line.front() == '}' : !is_in_body_ && without_comment(line).ends_with(");");
  return ends ? std::exchange(function_, "") : function_;
}

}  // namespace walsim::real
