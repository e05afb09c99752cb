// TOML as a plain tree, so that only one file has to include toml++.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/input/problems.hpp"

namespace walsim::cli {

// Whatever does not find what it asks for throws an InputError that names the file and line.
struct Toml {
  enum class Kind : std::uint8_t { value, array, table };

  // Also accepts values that postgresql.conf leaves unquoted, such as 4MB and off. A wrong line
  // that the rest can be read without is left out, and added to `problems`.
  static Toml parse(std::string_view text, const std::string& path, Problems& problems);

  [[noreturn]] void refuse(std::string_view cause) const;

  // A table's entry, in any letter case.
  [[nodiscard]] const Toml* find(std::string_view name) const;
  [[nodiscard]] const Toml& at(std::string_view name) const;
  void allow_only(const std::vector<std::string>& names, Problems& problems) const;

  // Numbers and booleans count as text.
  [[nodiscard]] const std::string& text() const;

  // The elements of the array `name`, or the entries of the table `name`; none if it is absent. A
  // single value counts as an array of one.
  [[nodiscard]] std::vector<Toml> array(std::string_view name) const;
  [[nodiscard]] std::vector<Toml> table(std::string_view name) const;

  Kind kind = Kind::value;
  std::string key;
  std::string place;  // FILE:LINE
  std::string value;
  std::vector<Toml> children;  // in the order of the file
};

}  // namespace walsim::cli
