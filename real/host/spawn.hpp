// Starting another program.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/file_descriptor.hpp"

namespace walsim::real {

using sim::FileDescriptor;

struct Spawn {
  std::vector<std::string> words;  // the first is the program's path
  std::vector<int> descriptors{};  // ours, which become its 0, 1, 2 and so on
  std::string folder = ".";
  std::optional<std::vector<std::string>> environment{};  // ours unless given

  // Runs between fork() and exec, so it must not allocate. False if it fails.
  std::function<bool()> prepare = [] { return true; };
};

// The caller must wait for the process. One that cannot run says why, and exits with 127.
pid_t spawn(Spawn program);

}  // namespace walsim::real
