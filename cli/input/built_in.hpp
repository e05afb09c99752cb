// Files that are compiled into the program. The build registers those in model/scenarios,
// bugs, findings and profiles, and in traces; any source file can add more:
//   const sim::Register<cli::ScenarioFile> mine{{"my-scenario", R"(model = "primary" ...)"}};
#pragma once

#include <string>
#include <string_view>

#include "sim/config/registry.hpp"

namespace walsim::cli {

struct ScenarioFile {
  static constexpr std::string_view kind = "scenario";
  std::string name;
  std::string text;
  bool comes_with_walsim = false;
};

struct BugFile {
  static constexpr std::string_view kind = "bug";
  std::string name;
  std::string text;
};

struct FindingFile {
  static constexpr std::string_view kind = "finding";
  std::string name;
  std::string text;
};

// Named after its bug, and after a wrong fix if it is of one.
struct TraceFile {
  static constexpr std::string_view kind = "trace";
  std::string name;
  std::string_view text;
};

struct ProfileFile {
  static constexpr std::string_view kind = "profile";
  std::string name;
  std::string text;
};

}  // namespace walsim::cli
