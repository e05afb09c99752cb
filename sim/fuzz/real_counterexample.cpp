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
constexpr std::int64_t kEffortOnDeviations = 300'000;
constexpr std::int64_t kEffortOnAllSettings = 700'000;

// A simpler run may be a little longer.
constexpr std::uint64_t kSpareSteps = 1000;

constexpr std::size_t kHoldsTried = 12;

// Takes a run that has not started to its end, or up to a number of steps.
using Recipe = std::function<void(Subject& run, std::uint64_t most_steps)>;

Recipe by_rounds(Rounds rounds, Repeat repeat = Repeat::once) {
  return [rounds = std::move(rounds), repeat](Subject& run, std::uint64_t most_steps) {
    follow_rounds(run, rounds, repeat, most_steps);
  };
}

Recipe by_holds(std::vector<Hold> holds) {
  return [holds = std::move(holds)](Subject& run, std::uint64_t most_steps) {
    follow_holds(run, holds, most_steps);
  };
}

// Other settings shift every step, so it first looks for a recipe that brings the failure about
// wherever in the workload it can happen. Only without one must the settings fit the turns.
class RealSimplifier {
 public:
  RealSimplifier(const Cases& cases, FailedRun failed)
      : draft_(std::move(failed.draft)), violation_(std::move(failed.violation)) {
    best_.moves = std::move(failed.witness.schedule);
    meet_limits([&] {
      std::optional<Found> again =
          attempt(draft_, [&](Subject& run, std::uint64_t) { follow_witness(run, {best_.moves}); });
      if (!again) went_two_ways(cases, failed.number);
      best_ = std::move(*again);
    });
  }

  Counterexample run() {
    const std::uint64_t original_steps = best_.moves.size();
    within(kEffortOnDeviations, [&] {
      if (find_recipe()) return;
      drop_deviations();
      find_recipe();
    });
    within(kEffortOnAllSettings, [&] {
      while (offer_simpler(draft_, [&](const Changes& changes) { return offer(changes); }))
        continue;
    });
    within(kEffortOnDeviations, [&] { drop_deviations(); });
    return {draft_.experiment(), violation_, {std::move(best_.moves)}, original_steps};
  }

 private:
  struct Found {
    [[nodiscard]] auto cost() const { return std::pair(deviations(rounds), moves.size()); }

    Rounds rounds;
    Schedule moves;
    std::string violator;
  };

  void meet_limits(FunctionRef<void()> work) {
    if (!met_limit_) met_limit_ = !why_cut_short(work).empty();
  }

  void within(std::int64_t steps, FunctionRef<void()> work) {
    meet_limits([&] { effort_.within(steps, work); });
  }

  std::optional<Found> attempt(const Draft& draft, const Recipe& recipe) {
    effort_.check();
    effort_.spend(kStartEffort);
    const std::unique_ptr<Subject> run = draft.experiment().subjects()();
    run->keep_moves();
    TurnLog log(*run);
    try {
      recipe(*run, best_.moves.size() * 3 / 2 + kSpareSteps);
    } catch (const InputError&) {
      return std::nullopt;  // the programs refuse these settings
    }
    effort_.spend(run->steps());
    if (!run->violation() || run->violation()->property != violation_.property) return std::nullopt;
    return Found{std::move(log.rounds), std::move(run->moves()), run->name(run->violator())};
  }

  bool adopt(Recipe recipe) {
    std::optional<Found> found = attempt(draft_, recipe);
    if (!found) return false;
    best_ = std::move(*found);
    recipe_ = std::move(recipe);
    return true;
  }

  bool find_recipe() {
    if (adopt(by_holds({}))) return true;
    const std::vector<Hold> holds = holds_in(best_.rounds, best_.violator);
    for (std::size_t i = 0; i < std::min(holds.size(), kHoldsTried); ++i) {
      if (adopt(by_holds({holds[i]}))) return true;
    }
    if (holds.size() > kHoldsTried) return false;
    if (holds.size() > 1 && adopt(by_holds(holds))) return true;
    const auto deviates = [](const Round& round) { return deviations({round}) > 0; };
    const auto first = std::ranges::find_if(best_.rounds, deviates);
    return first != best_.rounds.end() && first != best_.rounds.begin() &&
           adopt(by_rounds({first, best_.rounds.end()}, Repeat::for_ever));
  }

  bool improve(Rounds rounds) {
    std::optional<Found> found = attempt(draft_, by_rounds(std::move(rounds)));
    if (!found || found->cost() >= best_.cost()) return false;
    best_ = std::move(*found);
    return true;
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

  bool offer(const Changes& changes) {
    std::optional<Draft> candidate = changed(draft_, changes);
    if (!candidate || !is_valid(candidate->experiment())) return false;
    std::optional<Found> found = attempt(*candidate, recipe_ ? recipe_ : by_rounds(best_.rounds));
    if (!found) return false;
    draft_ = std::move(*candidate);
    best_ = std::move(*found);
    return true;
  }

  Draft draft_;
  Violation violation_;
  Found best_;
  Recipe recipe_;
  bool met_limit_ = false;
  Effort effort_;
};

}  // namespace

Counterexample shrink_real_run(const Cases& cases, FailedRun failed) {
  return RealSimplifier(cases, std::move(failed)).run();
}

}  // namespace walsim::sim
