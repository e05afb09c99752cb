// What a process can do that no exception can report: crash, or never come to its next step.
#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/base/pinned.hpp"

namespace walsim::sim {

enum class Fatal : std::uint8_t { broken_rule, out_of_budget };

// Runs in a signal handler, and must end the program.
using FatalHandler = void (*)(Fatal kind, std::string_view message);

// Call it before any process runs. A crash outside a process goes to the earlier handler.
void catch_fatal_errors(FatalHandler handler);

// For each thread that runs processes, for as long as it does.
class FatalWatch : Pinned {
 public:
  FatalWatch();
  ~FatalWatch();

 private:
  std::vector<std::byte> signal_stack_;
  std::optional<timer_t> timer_;
};

}  // namespace walsim::sim
