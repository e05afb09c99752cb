// Reading the files that users give, within the limits that docs/reference.md states.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "sim/trace/trace.hpp"

namespace walsim::cli {

inline constexpr std::size_t kLargestScenario = std::size_t{64} << 10U;
inline constexpr std::size_t kDeepestNesting = 32;

enum class Blank : std::uint8_t { refused, allowed };

// The text of a file, or of standard input for "-", without a byte-order mark and with "\n" ending
// its lines. Throws InputError if it is missing, blank, too large or no text.
std::string read_text_file(const std::string& path, std::size_t most_bytes,
                           Blank blank = Blank::refused);

// The same, with its nesting checked. Only memory limits its size, since walsim writes such files.
std::string read_json_file(const std::string& path);

// The files with these extensions, in order of name and without hidden ones. Throws InputError.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder,
                                            const std::vector<std::string_view>& extensions);

// Goes by how the file begins.
bool holds_json_object(const std::string& path);

// Throws InputError if JSON or TOML text nests deeper than kDeepestNesting.
void check_nesting(std::string_view text, std::string_view path);

sim::Trace read_trace_file(const std::string& path);

}  // namespace walsim::cli
