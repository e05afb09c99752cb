// The lines of a build that a diff has changed. Runs count them, and aim at them.
#pragma once

#include <string>
#include <vector>

#include "real/diff/diff.hpp"

namespace walsim::real {

struct ChangedLine {
  std::string file;
  LineNumber number = 0;  // in the build's source; 0 stands for a function's entry
  std::string function;
  std::string text;
  std::vector<std::string> places;  // such as XLogWrite+0x1c
};

struct Focus {
  bool knows_lines = false;              // or else the build has no debug information
  std::vector<ChangedLine> lines{};      // those that have code
  std::vector<std::string> doubts{};     // about whether they are the right ones
  std::vector<std::string> not_found{};  // what the diff changes, and the build is not seen to have
  std::vector<std::string> not_built{};  // files from which the server's program has no code
};

}  // namespace walsim::real
