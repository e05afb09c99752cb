// Many generated runs, up to the first that fails. The result does not depend on how many threads
// or programs share the work.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "sim/base/limits.hpp"
#include "sim/fuzz/cases.hpp"
#include "sim/fuzz/coverage.hpp"

namespace walsim::sim {

// Programs that run one campaign together. All make the same calls, and all get the results. As it
// stands, it is a program on its own.
class Ranks : Pinned {
 public:
  virtual ~Ranks() = default;

  [[nodiscard]] virtual unsigned rank() const { return 0; }
  [[nodiscard]] virtual unsigned size() const { return 1; }

  // Replaces each number by the sum, or the least, of all the programs' numbers in that place.
  // No number is above INT64_MAX.
  virtual void sum(std::span<std::uint64_t> /*numbers*/) {}
  virtual void least(std::span<std::uint64_t> /*numbers*/) {}
};

// Of the batches numbered from 0, those that leave the remainder `index`.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

struct CampaignOptions {
  std::uint64_t runs = 0;  // of all shards together
  Shard shard{};
  unsigned threads = 1;
  Limits limits{};

  // After this long no more runs are begun, and the campaign counts as complete. Not for ranks.
  std::optional<double> enough_seconds{};

  std::function<void(const Coverage&)> on_progress{};  // between waves of runs, on this thread
};

// With no failure and an empty `why_incomplete`, the campaign is complete and has found nothing.
struct CampaignResult {
  Coverage coverage;  // up to and including the failing run
  std::optional<FailedRun> failure;
  std::string why_incomplete;
};

// Throws ModelError if a run goes differently the second time, and whatever a run throws.
CampaignResult run_campaign(const Cases& cases, const CampaignOptions& options, Ranks& ranks);

}  // namespace walsim::sim
