#include "sim/fuzz/counterexample.hpp"

#include "sim/base/limits.hpp"
#include "sim/base/random.hpp"
#include "sim/fuzz/loops.hpp"
#include "sim/process/execution.hpp"
#include "sim/schedule/random_run.hpp"
#include "sim/shrink/moves.hpp"
#include "sim/shrink/recast.hpp"

namespace walsim::sim {
namespace {

// Efforts are counted in steps. Starting and ending a process costs about this many.
constexpr std::uint64_t kProcessEffort = 100;
constexpr std::int64_t kEffortOnSettings = 30'000'000;
constexpr std::int64_t kEffortOnOneOffer = 300'000;
constexpr std::int64_t kEffortOnOtherPlans = 3'000'000;
constexpr std::int64_t kEffortOnSchedule = 15'000'000;

// A step in search of a loop hashes the whole state.
constexpr std::uint64_t kEffortOnOneLoop = 20 * kStepsToMeetLoop;

constexpr int kMostOtherPlans = 1000;

// In the trace and in its text, for a step that has no details.
constexpr std::uint64_t kBytesPerTracedStep = 500;

std::vector<std::string> process_names(const System& system) {
  std::vector<std::string> names;
  for (const ProcessId id : system.processes()) names.push_back(system.name(id));
  return names;
}

// Simpler settings first, then a shorter run under other plans, and then fewer moves.
class RunShrinker {
 public:
  RunShrinker(const Cases& cases, FailedRun failed)
      : cases_(cases),
        draft_(without_goals(failed.draft.experiment()), cases.open),
        seeds_(failed.plan.seed),
        plan_(failed.plan),
        violation_(std::move(failed.violation)),
        best_(std::move(failed.witness)) {}

  Counterexample run() {
    const std::uint64_t original_steps = best_.schedule.size();
    within(kEffortOnSettings, [&] {
      names_ = process_names(*try_building(draft_.experiment()));
      do {
        shrink_schedule(Grain::processes);
      } while (offer_simpler(draft_, [&](const Changes& changes) { return offer(changes); }));
    });
    within(kEffortOnOtherPlans, [&] { try_other_plans(); });
    within(kEffortOnSchedule, [&] { shrink_schedule(Grain::moves); });
    if (met_limit_ && !is_loop()) shrink_to_fit();
    return {draft_.experiment(), violation_, std::move(best_), original_steps};
  }

 private:
  static Experiment without_goals(Experiment experiment) {
    experiment.goals.clear();
    return experiment;
  }

  // With a move left out a loop would not close, so a shorter one can only be found afresh.
  [[nodiscard]] bool is_loop() const { return best_.loop_start.has_value(); }

  void within(std::int64_t steps, FunctionRef<void()> work) {
    if (!met_limit_) met_limit_ = !why_cut_short([&] { effort_.within(steps, work); }).empty();
  }

  [[nodiscard]] bool trace_would_fit() const {
    return why_cut_short([&] { make_room(best_.schedule.size() * kBytesPerTracedStep); }).empty();
  }

  // Goes on after a limit, but only until there is memory for a trace.
  void shrink_to_fit() {
    const Overtime overtime;
    met_limit_ = false;
    is_in_overtime_ = true;
    within(kEffortOnSchedule, [&] { shrink_schedule(Grain::tails); });
  }

  std::unique_ptr<System> build(const Draft& draft) {
    effort_.check();
    if (is_in_overtime_ && trace_would_fit()) throw OutOfBudget("the trace fits");
    check_limits();
    std::unique_ptr<System> system = try_building(draft.experiment());
    if (system) effort_.spend(kProcessEffort * system->processes().size() + system->cells().size());
    return system;
  }

  void shrink_schedule(Grain grain) {
    const SubjectMaker make = [&] { return std::make_unique<Execution>(build(draft_)); };
    if (!is_loop()) shrink_failure(make, violation_.property, best_.schedule, grain, effort_);
  }

  std::optional<Witness> run_plan(const Draft& draft, const Plan& plan) {
    Execution run(build(draft));
    run.keep_moves();
    run_randomly(run, plan, is_loop() ? best_.schedule.size() : cases_.step_limit(run.system()));
    if (!is_loop()) return as_witness(moves_if_failed(run, violation_.property, effort_));
    effort_.spend(kEffortOnOneLoop + run.steps());
    std::optional<Loop> loop = find_loop(draft.experiment(), plan, run);
    if (!loop || loop->violation.property != violation_.property) return std::nullopt;
    return std::move(loop->witness);
  }

  static std::optional<Witness> as_witness(std::optional<Schedule> moves) {
    if (!moves) return std::nullopt;
    return Witness{std::move(*moves)};
  }

  bool offer(const Changes& changes) {
    std::optional<Draft> candidate = changed(draft_, changes);
    const std::unique_ptr<System> system = candidate ? build(*candidate) : nullptr;
    if (!system) return false;
    std::vector<std::string> names = process_names(*system);
    std::optional<Witness> found = find_failure(*candidate, names);
    if (!found) return false;
    draft_ = std::move(*candidate);
    names_ = std::move(names);
    best_ = std::move(*found);
    return true;
  }

  // Other settings shift every step, so the old schedule is only the first guess.
  std::optional<Witness> find_failure(const Draft& draft, const std::vector<std::string>& names) {
    if (!is_loop()) {
      for (const Schedule& guess : recast(best_.schedule, names_, names)) {
        Execution run(build(draft));
        auto found = rerun(run, guess, Sequel::to_the_end, 2 * best_.schedule.size(),
                           violation_.property, effort_);
        if (found) return as_witness(std::move(found));
      }
    }
    const std::int64_t enough = effort_.left() - kEffortOnOneOffer;
    for (Plan plan = plan_; effort_.left() > enough; plan = next_plan()) {
      if (auto found = run_plan(draft, plan)) {
        plan_ = plan;
        return found;
      }
    }
    return std::nullopt;
  }

  // Every other plan is of the kind that has worked.
  Plan next_plan() {
    if (seeds_.below(2) == 0) return cases_.draw_plan(seeds_.next());
    Plan plan = plan_;
    plan.seed = seeds_.next();
    return plan;
  }

  // Leaving moves out cannot reach a failure that takes another path.
  void try_other_plans() {
    for (int i = 0; i < kMostOtherPlans; ++i) {
      std::optional<Witness> found = run_plan(draft_, next_plan());
      if (found && found->schedule.size() < best_.schedule.size()) best_ = std::move(*found);
    }
  }

  const Cases& cases_;
  Draft draft_;
  Random seeds_;
  Plan plan_;
  std::vector<std::string> names_;
  Violation violation_;
  Witness best_;
  bool met_limit_ = false;
  bool is_in_overtime_ = false;
  Effort effort_;
};

}  // namespace

Counterexample shrink_run(const Cases& cases, FailedRun failed) {
  return RunShrinker(cases, std::move(failed)).run();
}

}  // namespace walsim::sim
