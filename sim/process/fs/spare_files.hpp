// A search cannot add cells as it goes, so its file systems get a cell for each file in advance.
#pragma once

#include <cstddef>

#include "sim/process/system.hpp"

namespace walsim::sim {

// If a system has one when a FileSystem is made, that makes room for so many more files.
struct SpareFiles {
  std::size_t count = 0;
  bool* were_too_few = nullptr;
};

// Throws OutOfBudget.
[[noreturn]] void run_out_of_files(const System& system, std::size_t files);

// Calls `search` with a builder of the same system, and again with room for more files for as long
// as it needs them and the engine's limit allows. Schedules fit all of these systems.
void with_enough_files(const Builder& build, FunctionRef<void(const Builder&)> search);

}  // namespace walsim::sim
