// The units in which a campaign's runs are dealt out. A batch follows from the seed and its number
// alone. Most are single runs; guided runs learn from each other, and so come in long ones.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/fuzz/cases.hpp"
#include "sim/fuzz/coverage.hpp"

namespace walsim::sim {

inline constexpr std::uint64_t kRunsBeforeGuidance = 4096;
inline constexpr std::uint64_t kRunsInLongBatch = 32'768;

// The runs in [first_run, end_run), which one thread makes in order.
struct Batch {
  std::uint64_t first_run = 0;
  std::uint64_t end_run = 0;
  bool guided = false;
};

// Divides a campaign's runs into batches. Its constructor may make a trial run, and so throw what
// that does.
class Batches {
 public:
  Batches(const Cases& cases, std::uint64_t runs);

  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] std::uint64_t singles() const { return singles_; }  // these come first
  [[nodiscard]] Batch at(std::uint64_t number) const;

 private:
  std::uint64_t runs_;
  std::uint64_t singles_;
};

// Makes the runs in order, up to the first that fails. `goes_on` is asked before each run, and now
// and then during one. Throws ModelError if a run goes differently the second time, and
// OutOfBudget.
std::optional<FailedRun> run_batch(const Cases& cases, const Batch& batch, Coverage& covered,
                                   FunctionRef<bool(std::uint64_t run)> goes_on);

}  // namespace walsim::sim
