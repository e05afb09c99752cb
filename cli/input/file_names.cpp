#include "cli/input/file_names.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "sim/base/text.hpp"

namespace walsim::cli {

bool names_a_file(const std::string& word, const std::vector<std::string>& built_in,
                  const std::string& folder) {
  const auto is_word = [&](const std::string& name) {
    return sim::lowercase(name) == sim::lowercase(word);
  };
  if (std::ranges::any_of(built_in, is_word)) return false;
  struct stat status {};
  return word == "-" || word.find_first_of("/.") != std::string::npos ||
         stat((folder + word).c_str(), &status) == 0;
}

std::string name_of_file(const std::string& path, std::string_view fallback) {
  const std::string name = path.substr(path.rfind('/') + 1);
  const std::string base = name.substr(0, name.rfind('.'));
  return base.empty() || base == "-" ? std::string(fallback) : base;
}

}  // namespace walsim::cli
