// Programs with a variable that their keys leave out, against the brute-force interpreter.
#include <gtest/gtest.h>

#include <cstdlib>

#include "sim/base/errors.hpp"
#include "sim/search/search.hpp"
#include "tests/sim/brute_force.hpp"

namespace walsim::sim::generated {
namespace {

// Nothing in it fails but what is planted, and its waits for cells time out.
Program harmless_program(std::uint64_t seed) {
  Program program = generate_safe(seed);
  for (std::vector<Instruction>& code : program.processes) {
    for (Instruction& each : code) {
      if (each.op == Op::await) each.op = Op::await_or_time_out;
    }
  }
  return program;
}

std::size_t some_written_cell(const Program& program, Random& random) {
  std::vector<std::size_t> cells{0};
  for (const std::vector<Instruction>& code : program.processes) {
    for (const Instruction& each : code) {
      if (each.op == Op::store || each.op == Op::add) cells.push_back(each.cell);
    }
  }
  return cells[random.below(cells.size())];
}

// Either a value is kept and used much later, or a loop counts its rounds.
Program with_hidden_variable(std::uint64_t seed) {
  Random random(~seed);
  Program program = harmless_program(seed);
  program.hides_on_heap = random.below(2) == 0;
  const std::size_t cell = some_written_cell(program, random);
  const int value = 1 + static_cast<int>(random.below(kValues - 1));
  std::vector<Instruction>& code = program.processes[random.below(program.processes.size())];
  const std::uint32_t first = random.below(code.size() + 1);
  const std::uint32_t kind = random.below(4);
  if (kind == 0) {
    const int rounds = 2 + static_cast<int>(random.below(kMostCounted - 1));
    code.insert(code.begin() + first, {{Op::count, cell, 0, 0},
                                       {Op::expect_hidden_not, 0, rounds, 0},
                                       {Op::jump_if, cell, value, first}});
    return program;
  }
  std::vector<Instruction> use(random.below(2U << random.below(7)), {Op::dawdle, 0, 0, 0});
  if (kind == 1) {
    use.insert(use.end(), {{Op::reveal, 0, 0, 0}, {Op::expect_not, cell, value, 0}});
  } else {
    use.push_back({Op::expect_hidden_not, 0, value, 0});
  }
  code.insert(code.begin() + first + random.below(code.size() - first + 1), use.begin(), use.end());
  code.insert(code.begin() + first, {Op::hide, cell, 0, 0});
  return program;
}

// WALSIM_PROGRAMS=10000 makes it the full test.
TEST(HiddenVariables, NoneGetsAWrongPass) {
  const char* wanted = std::getenv("WALSIM_PROGRAMS");
  const int programs = wanted != nullptr ? std::stoi(wanted) : 300;
  std::map<std::string, int> tally;
  for (int seed = 0; seed < programs; ++seed) {
    SCOPED_TRACE(seed);
    const Program program = with_hidden_variable(static_cast<std::uint64_t>(seed));
    const bool can_fail = !Reference(program).violations.empty();
    const std::string truth = can_fail ? "can fail, " : "cannot fail, ";
    try {
      const SearchResult result = search(
          builder(program), {.strategy = static_cast<Strategy>(seed % 3), .reduce = seed % 2 == 0});
      EXPECT_EQ(result.outcome, can_fail ? Outcome::violated : Outcome::holds);
      EXPECT_EQ(result.doubts, std::vector<std::string>());
      ++tally[truth + (result.outcome == Outcome::holds ? "holds" : "violated")];
    } catch (const ModelError& error) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, "hides a live variable", error.what());
      ++tally[truth + "refused"];
    }
  }
  for (const auto& [what, count] : tally) std::cout << what << ": " << count << "\n";
  EXPECT_GE(tally["can fail, refused"], programs / 5);
  EXPECT_GE(tally["cannot fail, holds"], programs / 10);
}

}  // namespace
}  // namespace walsim::sim::generated
