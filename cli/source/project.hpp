// The files of a project that holds copies of the model's functions.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/source/functions.hpp"

namespace walsim::cli {

// The folder of the walsim-config.cmake that belongs to the running program.
std::optional<std::filesystem::path> own_package();

// CMakeLists.txt, and my_patch.cpp.
std::string project_build_file(const std::optional<std::filesystem::path>& package);
std::string project_source(const std::vector<const FunctionText*>& functions);

}  // namespace walsim::cli
