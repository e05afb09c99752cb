// `--conf`: a server's configuration file.
#pragma once

#include <string>
#include <vector>

#include "cli/input/scenario.hpp"

namespace walsim::cli {

// Reads the files, and those that they include, as a server would. Settings that the scenario has
// no use for join its `ignored`. Throws one InputError for all wrong lines.
void apply_conf_files(const std::vector<std::string>& paths, Scenario& scenario);

}  // namespace walsim::cli
