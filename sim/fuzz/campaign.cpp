#include "sim/fuzz/campaign.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <limits>
#include <map>
#include <mutex>

#include "sim/base/threads.hpp"
#include "sim/fuzz/batch.hpp"

namespace walsim::sim {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::uint64_t kNone = std::numeric_limits<std::int64_t>::max();
constexpr std::chrono::milliseconds kWaveTime{150};
constexpr std::chrono::milliseconds kRealWaveTime{4000};  // for runs that take far longer

// Batches are dealt out in waves, between which all threads and ranks agree on what was found. They
// are counted within the shard. A wave that went past a failure is run again up to it, so that no
// later run counts.
class Campaign {
 public:
  Campaign(const Cases& cases, const CampaignOptions& options, Ranks& ranks)
      : cases_(cases),
        options_(options),
        ranks_(ranks),
        allowance_(options.limits),
        batches_(batches_within_limits()) {}

  CampaignResult run() {
    CampaignResult result{no_coverage(), std::nullopt, ""};
    const std::uint64_t singles = shards_part_of(batches_.singles());
    if (run_waves(0, singles, result)) run_waves(singles, shards_part_of(batches_.count()), result);
    if (singles == 0 && limit_ != kNone) {
      result.why_incomplete = allowance_.why(static_cast<Limit>(limit_.load()));
    }
    return result;
  }

 private:
  // A rank that meets a limit here must still join the others in the first wave, which is the same
  // however the later runs are batched.
  Batches batches_within_limits() {
    Batches batches(cases_, std::min(options_.runs, kRunsBeforeGuidance));
    noting_limits([&] { batches = Batches(cases_, options_.runs); });
    return batches;
  }

  void noting_limits(FunctionRef<void()> work) {
    try {
      check_limits();
      work();
    } catch (const OutOfBudget& met) {
      limit_ = static_cast<std::uint64_t>(met.limit);
    } catch (const std::bad_alloc&) {
      limit_ = static_cast<std::uint64_t>(Limit::memory);
    }
  }

  // With the answers so far, so that no run asks again.
  [[nodiscard]] Coverage no_coverage() const {
    Coverage none(cases_.base.goals.size());
    none.answers = answers_;
    if (cases_.base.platform) none.counts.resize(cases_.base.platform->counted.size());
    return none;
  }

  [[nodiscard]] std::uint64_t shards_part_of(std::uint64_t batches) const {
    return (batches + options_.shard.count - 1 - options_.shard.index) / options_.shard.count;
  }

  [[nodiscard]] Batch batch(std::uint64_t nth) const {
    return batches_.at(nth * options_.shard.count + options_.shard.index);
  }

  [[nodiscard]] bool has_enough(std::uint64_t batches) const {
    return batches > 0 && options_.enough_seconds &&
           allowance_.seconds() > *options_.enough_seconds;
  }

  // False if the campaign is over.
  bool run_waves(std::uint64_t first, std::uint64_t total, CampaignResult& result) {
    std::uint64_t size = options_.threads;
    ranks_.sum({&size, 1});
    while (first < total && !has_enough(first)) {
      const Clock::time_point began = Clock::now();
      const std::uint64_t end = first + std::min(size, total - first);
      Coverage covered = run_wave(first, end);
      const std::uint64_t quick =
          Clock::now() - began < (cases_.base.is_real() ? kRealWaveTime : kWaveTime) ? 1 : 0;
      // The greatest `latest_` is wanted, so it is counted down from kNone.
      std::array<std::uint64_t, 4> agreed = {failure_, limit_, quick, kNone - latest_};
      ranks_.least(agreed);
      const auto [failure, limit, all_quick, latest_from_none] = agreed;
      const std::uint64_t latest = kNone - latest_from_none;
      if (failure < latest && limit == kNone) covered = wave_up_to(first, failure);
      result.coverage += merged(std::move(covered));
      answers_ = result.coverage.answers;
      if (failure != kNone) {
        result.failure = failed_run_in(failure);
      } else if (limit != kNone) {
        result.why_incomplete = allowance_.why(static_cast<Limit>(limit));
      }
      if (failure != kNone || limit != kNone) return false;
      if (options_.on_progress) options_.on_progress(result.coverage);
      first = end;
      size <<= all_quick;
    }
    return true;
  }

  // Real runs are few and slow, so what each has covered is kept.
  Coverage wave_up_to(std::uint64_t first, std::uint64_t last) {
    if (!cases_.base.is_real()) return run_wave(first, last + 1);
    Coverage total = no_coverage();
    for (const auto& [nth, covered] : real_runs_) {
      if (nth <= last) total += covered;
    }
    return total;
  }

  Coverage run_wave(std::uint64_t first, std::uint64_t end) {
    real_runs_.clear();
    next_ = first + ranks_.rank();
    Coverage total = no_coverage();
    in_parallel(std::min<std::uint64_t>(options_.threads, end - first), [&](std::size_t) {
      const Allowance::Share share(allowance_);
      const Coverage own = take_batches(end);
      const std::lock_guard lock(mutex_);
      total += own;
    });
    return total;
  }

  Coverage take_batches(std::uint64_t end) {
    Coverage covered = no_coverage();
    for (;;) {
      const std::uint64_t nth = next_.fetch_add(ranks_.size());
      if (nth >= end || nth > failure_ || limit_ != kNone || has_enough(nth)) return covered;
      std::optional<FailedRun> failed;
      std::optional<Coverage> own;
      if (cases_.base.is_real()) own = no_coverage();
      bool threw = false;
      try {
        noting_limits([&] {
          failed = run_batch(cases_, batch(nth), own ? *own : covered, [&](std::uint64_t /*run*/) {
            return nth <= failure_ && limit_ == kNone;
          });
        });
      } catch (...) {
        // failed_run_in() raises it again, on every rank, unless an earlier run fails.
        threw = true;
      }
      const std::lock_guard lock(mutex_);
      if (own) covered += real_runs_[nth] = std::move(*own);
      latest_ = std::max(latest_, nth);
      if ((!failed && !threw) || nth > failure_) continue;
      failure_ = nth;
      failed_run_ = std::move(failed);
    }
  }

  FailedRun failed_run_in(std::uint64_t nth) {
    if (nth == failure_ && failed_run_) return std::move(*failed_run_);
    const Overtime overtime;
    Coverage ignored = no_coverage();
    if (auto failed = run_batch(cases_, batch(nth), ignored, [](std::uint64_t) { return true; })) {
      return std::move(*failed);
    }
    went_two_ways(cases_, batch(nth).first_run);
  }

  Coverage merged(Coverage own) {
    std::array totals = {own.runs, own.steps, own.cut_short, own.repeated, own.guided};
    ranks_.sum(totals);
    std::tie(own.runs, own.steps, own.cut_short, own.repeated, own.guided) = std::tuple_cat(totals);
    ranks_.sum(own.goals);
    ranks_.sum(own.calls);
    ranks_.sum(own.counts);
    ranks_.sum(own.events.halves);
    ranks_.sum(own.output.halves);
    ranks_.sum(own.answers);
    for (std::uint64_t& answer : own.answers) answer = std::min<std::uint64_t>(answer, 1);
    return own;
  }

  const Cases& cases_;
  const CampaignOptions& options_;
  Ranks& ranks_;
  const Allowance allowance_;
  std::atomic<std::uint64_t> limit_ = kNone;  // a Limit, as a number that ranks can agree on
  const Batches batches_;
  Answers answers_ = Answers(cases_.inquiry.size());
  std::atomic<std::uint64_t> next_ = 0;
  std::mutex mutex_;                            // for changing the rest
  std::atomic<std::uint64_t> failure_ = kNone;  // the earliest batch that has failed or thrown
  std::optional<FailedRun> failed_run_;
  std::map<std::uint64_t, Coverage> real_runs_;  // of this wave
  std::uint64_t latest_ = 0;                     // of the batches that were begun
};

}  // namespace

CampaignResult run_campaign(const Cases& cases, const CampaignOptions& options, Ranks& ranks) {
  return Campaign(cases, options, ranks).run();
}

}  // namespace walsim::sim
