#include <algorithm>
#include <bit>

#include "sim/base/limits.hpp"
#include "sim/fuzz/counterexample.hpp"
#include "sim/run/follow.hpp"
#include "sim/shrink/shrinker.hpp"
#include "sim/shrink/turns.hpp"

namespace walsim::sim {
namespace {

// In steps, of which it costs about this many to start a run.
constexpr std::uint64_t kStartEffort = 2000;
constexpr std::int64_t kEffortOnDeviations = 400'000;
constexpr std::int64_t kEffortOnAllSettings = 900'000;

// A simpler run may be a little longer.
constexpr std::uint64_t kSpareSteps = 1000;

class RealSimplifier {
 public:
  RealSimplifier(const Cases& cases, FailedRun failed)
      : draft_(std::move(failed.draft)), violation_(std::move(failed.violation)) {
    best_.moves = std::move(failed.witness.schedule);
    meet_limits([&] {
      std::optional<Found> again =
          attempt(draft_, [&](Subject& run) { follow_witness(run, {best_.moves}); });
      if (!again) went_two_ways(cases, failed.number);
      best_ = std::move(*again);
    });
  }

  Counterexample run() {
    const std::uint64_t original_steps = best_.moves.size();
    const auto simplify_schedule = [&] {
      drop_early_rounds();
      drop_deviations();
    };
    within(kEffortOnDeviations, simplify_schedule);
    within(kEffortOnAllSettings, [&] {
      while (offer_simpler(draft_, [&](const Changes& changes) { return offer(changes); })) {
        simplify_schedule();
      }
    });
    within(kEffortOnDeviations, simplify_schedule);
    return {draft_.experiment(), violation_, {std::move(best_.moves)}, original_steps};
  }

 private:
  struct Found {
    [[nodiscard]] auto cost() const { return std::pair(deviations(rounds), moves.size()); }

    Rounds rounds;
    Schedule moves;
  };

  void meet_limits(FunctionRef<void()> work) {
    if (!met_limit_) met_limit_ = !why_cut_short(work).empty();
  }

  void within(std::int64_t steps, FunctionRef<void()> work) {
    meet_limits([&] { effort_.within(steps, work); });
  }

  std::optional<Found> attempt(const Draft& draft, FunctionRef<void(Subject&)> drive) {
    effort_.check();
    const std::unique_ptr<Subject> run = draft.experiment().subjects()();
    run->keep_moves();
    TurnLog log(*run);
    drive(*run);
    effort_.spend(kStartEffort + run->steps());
    if (!run->violation() || run->violation()->property != violation_.property) return std::nullopt;
    return Found{std::move(log.rounds), std::move(run->moves())};
  }

  std::optional<Found> attempt(const Draft& draft, const Rounds& rounds, Repeat repeat) {
    const std::uint64_t most_steps = best_.moves.size() * 3 / 2 + kSpareSteps;
    try {
      return attempt(draft, [&](Subject& run) { follow_rounds(run, rounds, repeat, most_steps); });
    } catch (const InputError&) {
      // The programs refuse these settings.
      effort_.spend(kStartEffort);
      return std::nullopt;
    }
  }

  bool improve(const Rounds& rounds, Repeat repeat = Repeat::once) {
    std::optional<Found> found = attempt(draft_, rounds, repeat);
    if (!found || found->cost() >= best_.cost()) return false;
    best_ = std::move(*found);
    return true;
  }

  [[nodiscard]] Rounds last_rounds(std::size_t count) const {
    return {best_.rounds.end() - static_cast<std::ptrdiff_t>(count), best_.rounds.end()};
  }

  // What matters is mostly just before the failure. Repeated from the start, it may work sooner.
  void drop_early_rounds() {
    if (improve({})) return;
    for (std::size_t kept = 1; kept < best_.rounds.size(); kept *= 2) {
      Rounds tail = last_rounds(kept);
      if (improve(tail, Repeat::for_ever)) return;
      tail.insert(tail.begin(), best_.rounds.size() - kept, {});
      if (deviations(tail) == deviations(best_.rounds) || improve(tail)) return;
    }
  }

  void drop_deviations() {
    for (std::size_t length = std::bit_floor(deviations(best_.rounds)); length > 0;) {
      bool has_dropped = false;
      for (std::size_t first = 0; first < deviations(best_.rounds);) {
        const auto drops = [&](Merge merge) {
          return improve(without_deviations(best_.rounds, first, first + length, merge));
        };
        if (drops(Merge::sooner) || drops(Merge::later)) {
          has_dropped = true;
        } else {
          first += length;
        }
      }
      if (length > 1 || !has_dropped) length /= 2;
    }
  }

  // Other settings may take rounds away, so those that matter are also tried at every rest.
  bool offer(const Changes& changes) {
    std::optional<Draft> candidate = changed(draft_, changes);
    if (!candidate || !is_valid(candidate->experiment())) return false;
    const auto deviates = [](const Round& round) { return deviations({round}) > 0; };
    const auto first = std::ranges::find_if(best_.rounds, deviates);
    const Rounds tail(first, best_.rounds.end());
    std::optional<Found> found = attempt(*candidate, tail, Repeat::for_ever);
    if (!found) found = attempt(*candidate, best_.rounds, Repeat::once);
    if (!found) return false;
    draft_ = std::move(*candidate);
    best_ = std::move(*found);
    if (deviations(best_.rounds) > deviations(tail)) drop_early_rounds();
    return true;
  }

  Draft draft_;
  Violation violation_;
  Found best_;
  bool met_limit_ = false;
  Effort effort_;
};

}  // namespace

Counterexample shrink_real_run(const Cases& cases, FailedRun failed) {
  return RealSimplifier(cases, std::move(failed)).run();
}

}  // namespace walsim::sim
