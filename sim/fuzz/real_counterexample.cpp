#include <algorithm>
#include <bit>

#include "sim/base/limits.hpp"
#include "sim/fuzz/counterexample.hpp"
#include "sim/run/follow.hpp"
#include "sim/schedule/random_run.hpp"
#include "sim/shrink/shrinker.hpp"
#include "sim/shrink/turns.hpp"

namespace walsim::sim {
namespace {

// In steps, of which it costs about this many to start a run.
constexpr std::uint64_t kStartEffort = 2000;
constexpr std::int64_t kEffortOnDeviations = 300'000;
constexpr std::int64_t kEffortOnOtherRuns = 500'000;
constexpr std::int64_t kEffortOnAllSettings = 500'000;

// A simpler run may be a little longer.
constexpr std::uint64_t kSpareSteps = 1000;

constexpr int kPasses = 2;
constexpr std::size_t kHoldsTried = 8;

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
class RealRunShrinker {
 public:
  RealRunShrinker(const Cases& cases, FailedRun failed)
      : cases_(cases),
        number_(failed.number),
        draft_(std::move(failed.draft)),
        violation_(std::move(failed.violation)) {
    best_.moves = std::move(failed.witness.schedule);
    within_limits([&] {
      std::optional<Found> again =
          attempt(draft_, [&](Subject& run, std::uint64_t) { follow_witness(run, {best_.moves}); });
      if (!again) went_two_ways(cases, failed.number);
      best_ = std::move(*again);
    });
  }

  Counterexample run() {
    const std::uint64_t original_steps = best_.moves.size();
    within(kEffortOnOtherRuns, [&] { find_run_with_recipe(); });
    // Each pass makes the runs shorter, and so leaves fewer preemptions to try as a recipe.
    for (int pass = 0; pass < kPasses; ++pass) {
      within(kEffortOnDeviations, [&] {
        if ((pass == 0 && recipe_) || find_recipe()) return;
        drop_deviations();
        find_recipe();
      });
      bool is_simpler = false;
      within(kEffortOnAllSettings, [&] {
        while (offer_simpler(draft_, [&](const Changes& changes) { return offer(changes); }))
          is_simpler = true;
      });
      within(kEffortOnDeviations, [&] { drop_deviations(); });
      if (!is_simpler) break;
    }
    return {draft_.experiment(), violation_, {std::move(best_.moves)}, original_steps};
  }

 private:
  struct Found {
    [[nodiscard]] auto cost() const { return std::pair(deviations(rounds), moves.size()); }

    Rounds rounds;
    Schedule moves;
    std::string violator;
  };

  void within_limits(FunctionRef<void()> work) {
    if (!met_limit_) met_limit_ = !why_cut_short(work).empty();
  }

  void within(std::int64_t steps, FunctionRef<void()> work) {
    within_limits([&] { effort_.within(steps, work); });
  }

  std::optional<Found> attempt(const Draft& draft, const Recipe& recipe) {
    return attempt(draft, recipe, best_);
  }

  std::optional<Found> attempt(const Draft& draft, const Recipe& recipe, const Found& to_beat) {
    effort_.check();
    effort_.spend(kStartEffort);
    const std::unique_ptr<Subject> run = draft.experiment().subjects()();
    run->keep_moves();
    TurnLog log(*run);
    try {
      recipe(*run, to_beat.moves.size() * 3 / 2 + kSpareSteps);
    } catch (const InputError&) {
      return std::nullopt;  // the programs refuse these settings
    }
    effort_.spend(run->steps());
    if (!run->violation() || run->violation()->property != violation_.property) return std::nullopt;
    return Found{std::move(log.rounds), std::move(run->moves()), run->name(run->violator())};
  }

  static std::vector<Recipe> guesses(const Found& failure) {
    std::vector<Recipe> recipes = {by_holds({})};
    const std::vector<Hold> holds = holds_in(failure.rounds, failure.violator);
    for (std::size_t i = 0; i < std::min(holds.size(), kHoldsTried); ++i) {
      recipes.push_back(by_holds({holds[i]}));
    }
    if (holds.size() > kHoldsTried) return recipes;
    if (holds.size() > 1) recipes.push_back(by_holds(holds));
    const auto deviates = [](const Round& round) { return deviations({round}) > 0; };
    const auto first = std::ranges::find_if(failure.rounds, deviates);
    if (first != failure.rounds.end() && first != failure.rounds.begin()) {
      recipes.push_back(by_rounds({first, failure.rounds.end()}, Repeat::for_ever));
    }
    return recipes;
  }

  std::optional<std::pair<Recipe, Found>> recipe_for(const Draft& draft, const Found& failure) {
    for (Recipe& recipe : guesses(failure)) {
      if (auto found = attempt(draft, recipe, failure)) {
        return std::pair(std::move(recipe), std::move(*found));
      }
    }
    return std::nullopt;
  }

  bool find_recipe() {
    recipe_ = nullptr;
    if (auto works = recipe_for(draft_, best_)) std::tie(recipe_, best_) = std::move(*works);
    return recipe_ != nullptr;
  }

  // The campaign's next runs may have the same failure in a form that is easier to shrink.
  void find_run_with_recipe() {
    find_recipe();
    for (std::uint64_t number = number_ + 1; !recipe_; ++number) {
      Case next = cases_.make(number);
      std::optional<Found> found = attempt(next.draft, [&](Subject& run, std::uint64_t) {
        run_randomly(run, next.plan, cases_.real_step_limit());
      });
      if (!found) continue;
      std::optional<std::pair<Recipe, Found>> works = recipe_for(next.draft, *found);
      if (!works) continue;
      draft_ = std::move(next.draft);
      std::tie(recipe_, best_) = std::move(*works);
    }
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

  const Cases& cases_;
  std::uint64_t number_;
  Draft draft_;
  Violation violation_;
  Found best_;
  Recipe recipe_;
  bool met_limit_ = false;
  Effort effort_;
};

}  // namespace

Counterexample shrink_real_run(const Cases& cases, FailedRun failed) {
  return RealRunShrinker(cases, std::move(failed)).run();
}

}  // namespace walsim::sim
