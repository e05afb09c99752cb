#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/config/inquiry.hpp"

namespace walsim::sim {

struct Coverage {
  explicit Coverage(std::size_t goal_count = 0, std::size_t question_count = 0);

  Coverage& operator+=(const Coverage& more);
  bool operator==(const Coverage&) const = default;

  std::uint64_t runs = 0;
  std::uint64_t steps = 0;
  std::uint64_t cut_short = 0;       // runs that met the step limit
  std::uint64_t repeated = 0;        // runs that were made twice and compared
  std::uint64_t guided = 0;          // runs that built on earlier ones
  std::vector<std::uint64_t> goals;  // as in Experiment::goals
  std::vector<std::uint64_t> calls;  // by FunctionBase::id()
  Answers answers;                   // to Cases::inquiry
};

}  // namespace walsim::sim
