// Holding one run of a case against another, field by field.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/base/json_node.hpp"

namespace walsim::cli {

struct Difference {
  std::string field;  // such as ops[3].wal.flush
  std::string recorded;
  std::string actual;
};

struct Comparison {
  // The first few differences. `source` is where the recorded results are from: "the file".
  [[nodiscard]] std::string text(std::string_view title, std::string_view source) const;

  std::size_t operations = 0;  // those with any recorded result
  std::size_t fields = 0;
  std::vector<Difference> differences;
};

// The sums over several cases.
struct Tally {
  void add(const Comparison& comparison);
  // The sentence for when no case differs.
  [[nodiscard]] std::string agreement_with(std::string_view source) const;

  std::size_t cases = 0;
  std::size_t differing = 0;
  std::size_t operations = 0;
  std::size_t fields = 0;
};

// Compares every result that `recorded` has. Both are cases with the same operations.
Comparison compare_cases(const sim::JsonNode& recorded, const sim::JsonNode& actual);

}  // namespace walsim::cli
