#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/config/inquiry.hpp"

namespace walsim::sim {

// Of the hashes of numbered runs, whatever the order in which they are added. The halves are sums
// that stay far below 2^63.
struct Digest {
  void add(std::uint64_t run, Hash hash);
  Digest& operator+=(const Digest& more);
  bool operator==(const Digest&) const = default;
  [[nodiscard]] std::string text() const;

  std::array<std::uint64_t, 2> halves{};
};

// What some runs have done, in sums. Only those of one campaign can be added together.
struct Coverage {
  explicit Coverage(std::size_t goal_count = 0, std::size_t question_count = 0);

  void add_real_run(std::uint64_t number, const Tally& tally);
  Coverage& operator+=(const Coverage& more);
  bool operator==(const Coverage&) const = default;

  std::uint64_t runs = 0;
  std::uint64_t steps = 0;
  std::uint64_t cut_short = 0;        // runs that met the step limit
  std::uint64_t repeated = 0;         // runs that were made twice and compared
  std::uint64_t guided = 0;           // runs that built on earlier ones
  std::vector<std::uint64_t> goals;   // as in Experiment::goals
  std::vector<std::uint64_t> calls;   // by FunctionBase::id()
  std::vector<std::uint64_t> counts;  // of real programs, as in Platform::counted
  Digest events;
  Digest output;
  Answers answers;  // to Cases::inquiry
};

}  // namespace walsim::sim
