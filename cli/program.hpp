#pragma once

#include <string_view>

namespace walsim::cli {

std::string_view version();

// The whole of main(), with every command, scenario and bug that is linked in.
int run_program(int argc, const char* const* argv);

}  // namespace walsim::cli
