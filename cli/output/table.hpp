// Laying out text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace walsim::cli {

inline constexpr std::size_t kLineWidth = 100;

using Table = std::vector<std::vector<std::string>>;

// Aligns the columns, and wraps the last one.
std::string format_table(const Table& rows, std::size_t indent = 0,
                         std::size_t columns = kLineWidth);

// Lines that start with `lead`, or with as many spaces, and are broken between words.
std::string wrap(std::string_view lead, std::string_view text, std::size_t columns = kLineWidth);

}  // namespace walsim::cli
