#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace walsim::cli {

struct Invocation {
  const Command& command;
  Arguments arguments;
};

// Empty if the words asked for help or the version, which has then been printed, or if there are
// none, when the help goes to standard error. Throws InputError.
std::optional<Invocation> parse_arguments(std::vector<std::string> words);

}  // namespace walsim::cli
