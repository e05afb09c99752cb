// Scenarios and bugs are named by a built-in name or by the path of a file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace walsim::cli {

// A built-in name wins over a file of that name in `folder`, which ./NAME reaches.
bool names_a_file(const std::string& word, const std::vector<std::string>& built_in,
                  const std::string& folder = "");

// The file's name without its folder and extension, or `fallback` if that leaves none.
std::string name_of_file(const std::string& path, std::string_view fallback);

}  // namespace walsim::cli
