#include "cli/input/toml.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "cli/input/text_file.hpp"
#include "sim/base/errors.hpp"
#include "sim/base/text.hpp"

namespace walsim::cli {
namespace {

// Each costs another parse, and no model has this many settings.
constexpr int kMostRepairs = 256;

// Without its line end and any comment.
std::string_view line_of(std::string_view text, std::size_t number) {
  std::size_t start = 0;
  for (std::size_t line = 1; line < number; ++line) start = text.find('\n', start) + 1;
  return text.substr(start, text.find_first_of("#\n", start) - start);
}

// Turns `name = 4MB` on the given line into `name = '4MB'`. False if it is no such line.
bool quote_bare_value(std::string& text, std::size_t line_number) {
  const std::string_view line = line_of(text, line_number);
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos) return false;
  const std::string value(sim::trim(line.substr(equals + 1)));
  if (value.empty() || value.find_first_of("\"'[]{}=") != std::string::npos) return false;
  const auto start = static_cast<std::size_t>(line.data() - text.data());
  text.replace(start + equals + 1, line.size() - equals - 1, "'" + value + "'");
  return true;
}

bool is_toml(std::string_view text) {
  try {
    static_cast<void>(toml::parse(text));
    return true;
  } catch (const toml::parse_error&) {
    return false;
  }
}

// Makes a comment of a line below a heading. False if that might bring on errors in other lines.
bool leave_out(std::string& text, std::size_t line_number) {
  const std::string_view line = line_of(text, line_number);
  const auto start = static_cast<std::size_t>(line.data() - text.data());
  const std::string before = text.substr(0, start);
  if (sim::trim(line).empty() || line.find_first_of("[{") != std::string_view::npos ||
      ("\n" + before).find("\n[") == std::string::npos || !is_toml(before)) {
    return false;
  }
  text.insert(start, "#");
  return true;
}

// The position after the string or comment that begins at `start`.
std::size_t end_of_prose(std::string_view text, std::size_t start, std::string_view closer) {
  std::size_t i = start + closer.size();
  while (i < text.size() && !text.substr(i).starts_with(closer)) {
    if (text[i] == '\n' && closer.size() == 1) return i;
    i += text[i] == '\\' && closer[0] == '"' ? 2U : 1U;
  }
  // A long string may end in quotes of its own.
  const std::size_t end = closer.size() == 1 ? i + 1 : text.find_first_not_of(closer[0], i);
  return std::min(end, text.size());
}

// The same lines without their strings and comments, in which nothing nests.
std::string without_prose(std::string_view text) {
  std::string rest;
  for (std::size_t i = 0; i < text.size();) {
    const char c = text[i];
    if (c != '"' && c != '\'' && c != '#') {
      rest += text[i++];
      continue;
    }
    const std::size_t quotes = text.substr(i, 3) == std::string(3, c) ? 3 : 1;
    const std::size_t end = end_of_prose(text, i, c == '#' ? "\n" : text.substr(i, quotes));
    rest.append(static_cast<std::size_t>(std::ranges::count(text.substr(i, end - i), '\n')), '\n');
    i = end;
  }
  return rest;
}

// Text that was copied from a mail or a web page has these.
std::string without_no_break_spaces(std::string_view text) {
  return boost::algorithm::replace_all_copy(std::string(text), "\xC2\xA0", " ");
}

toml::table parse_leniently(std::string text, const std::string& path, Problems& problems) {
  for (int repairs = 0;; ++repairs) {
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      const std::size_t line = error.source().begin.line;
      if (repairs < kMostRepairs && quote_bare_value(text, line)) continue;
      problems.add(fmt::format("{}:{}: not valid TOML: {:.200}", path, line, error.description()));
      if (repairs >= kMostRepairs || !leave_out(text, line)) problems.refuse_if_any();
    }
  }
}

std::vector<std::pair<std::string_view, const toml::node*>> in_order(const toml::table& table) {
  std::vector<std::pair<std::string_view, const toml::node*>> entries;
  for (const auto& [name, child] : table) entries.emplace_back(name.str(), &child);
  std::ranges::stable_sort(entries, [](const auto& a, const auto& b) {
    return a.second->source().begin < b.second->source().begin;
  });
  return entries;
}

Toml convert(const toml::node& node, std::string_view key, const std::string& path,
             Problems& problems) {
  Toml result;
  result.key = key;
  result.place = fmt::format("{}:{}", path, node.source().begin.line);
  if (const toml::table* table = node.as_table()) {
    result.kind = Toml::Kind::table;
    for (const auto& entry : in_order(*table)) {
      problems.attempt([&] {
        Toml child = convert(*entry.second, entry.first, path, problems);
        if (result.find(child.key) != nullptr) {
          child.refuse(fmt::format("\"{:.80}\" is given twice", child.key));
        }
        result.children.push_back(std::move(child));
      });
    }
  } else if (const toml::array* array = node.as_array()) {
    result.kind = Toml::Kind::array;
    for (const toml::node& child : *array)
      result.children.push_back(convert(child, key, path, problems));
  } else if (const auto* text = node.as_string()) {
    result.value = text->get();
  } else if (const auto* flag = node.as_boolean()) {
    result.value = flag->get() ? "true" : "false";
  } else if (const auto* whole = node.as_integer()) {
    result.value = std::to_string(whole->get());
  } else if (const auto* real = node.as_floating_point()) {
    result.value = fmt::format("{}", real->get());
  } else {
    result.refuse(fmt::format("{:.80} cannot be a date or a time", key));
  }
  return result;
}

bool equal_but_for_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  });
}

}  // namespace

Toml Toml::parse(std::string_view text, const std::string& path, Problems& problems) {
  check_nesting(without_prose(text), path);
  Toml root =
      convert(parse_leniently(without_no_break_spaces(text), path, problems), "", path, problems);
  root.place = path;
  return root;
}

void Toml::refuse(std::string_view cause) const {
  throw sim::InputError(fmt::format("{}: {}", place, cause));
}

const Toml* Toml::find(std::string_view name) const {
  if (kind != Kind::table) refuse(fmt::format("{} must be a table", key));
  for (const Toml& child : children) {
    if (equal_but_for_case(child.key, name)) return &child;
  }
  return nullptr;
}

const Toml& Toml::at(std::string_view name) const {
  const Toml* child = find(name);
  if (child == nullptr) refuse(fmt::format("the key \"{}\" is missing", name));
  return *child;
}

void Toml::allow_only(const std::vector<std::string>& names, Problems& problems) const {
  if (kind != Kind::table) refuse(fmt::format("{} must be a table", key));
  for (const Toml& child : children) {
    if (std::find(names.begin(), names.end(), sim::lowercase(child.key)) == names.end()) {
      problems.add(child.place + ": " + sim::unknown_name("key", child.key, names));
    }
  }
}

const std::string& Toml::text() const {
  if (kind != Kind::value) refuse(fmt::format("{:.80} must be a single value", key));
  return value;
}

std::vector<Toml> Toml::array(std::string_view name) const {
  const Toml* child = find(name);
  if (child == nullptr) return {};
  return child->kind == Kind::array ? child->children : std::vector{*child};
}

std::vector<Toml> Toml::table(std::string_view name) const {
  const Toml* child = find(name);
  if (child == nullptr) return {};
  if (child->kind != Kind::table) child->refuse(fmt::format("{0} must be a table: [{0}]", name));
  return child->children;
}

}  // namespace walsim::cli
