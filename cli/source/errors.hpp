// The known bugs and the scenarios that go with an error's text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace walsim::cli {

struct ErrorSource {
  std::string_view kind;  // bug, finding or scenario
  std::string name;
  std::string error;    // as it reads there
  std::string command;  // that shows it
};

// Bugs and findings go by their saved traces, and scenarios by those and by measure_reach().
std::vector<ErrorSource> sources_of_error(std::string_view typed);

}  // namespace walsim::cli
