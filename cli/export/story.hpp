// What every export tells of a trace besides its steps: who takes part, what matters, and why.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/trace/summary.hpp"

namespace walsim::cli {

// From an earlier step to a later one. Both are indices.
struct Arrow {
  enum class Kind : std::uint8_t {
    wakeup,  // ends the wait that the later step is
    saw,     // wrote what the later step, a decisive one, reads
    missed,  // took its last look at a cell that the later step then changes
  };

  [[nodiscard]] std::string_view kind_name() const;

  Kind kind{};
  std::size_t from = 0;
  std::size_t to = 0;
  std::string name;  // of the cell or variable
};

// It keeps no reference to the trace. Making one can throw OutOfBudget.
struct Story {
  explicit Story(const sim::Trace& trace);

  [[nodiscard]] std::size_t lane_of(const std::string& process) const;

  std::vector<std::string> lanes;       // every process that the trace names anywhere
  std::vector<sim::Highlight> summary;  // empty if nothing fails
  std::vector<Arrow> arrows;
};

// The first step in which two runs differ in what is done, noted or changed in shared memory. If
// there is none, the length of the shorter.
std::size_t parting_step(const sim::Trace& one, const sim::Trace& other);

// Such as "stale-fd: no-stale-fd is violated".
std::string trace_title(const sim::Trace& trace);

}  // namespace walsim::cli
