#include "sim/fuzz/counterexample.hpp"

#include <algorithm>
#include <bit>

#include "sim/fuzz/loops.hpp"
#include "sim/fuzz/random_run.hpp"
#include "sim/fuzz/rerun.hpp"
#include "sim/search/shrink.hpp"

namespace walsim::sim {
namespace {

// Efforts are counted in steps. Starting and ending a process costs about this many.
constexpr std::int64_t kProcessEffort = 100;
constexpr std::int64_t kEffortOnSettings = 30'000'000;
constexpr std::int64_t kEffortOnOneOffer = 300'000;
constexpr std::int64_t kEffortOnOtherPlans = 3'000'000;
constexpr std::int64_t kEffortOnSchedule = 15'000'000;

// A step in search of a loop hashes the whole state.
constexpr std::int64_t kEffortOnOneLoop = 20 * kStepsToMeetLoop;

constexpr int kMostOtherPlans = 1000;

// In the trace and in its text, for a step that has no details.
constexpr std::uint64_t kBytesPerTracedStep = 500;

struct OutOfEffort {};

std::vector<std::string> process_names(const System& system) {
  std::vector<std::string> names;
  for (const ProcessId id : system.processes()) names.push_back(system.name(id));
  return names;
}

class Shrinker {
 public:
  Shrinker(const Cases& cases, FailedRun failed)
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
        if (!is_loop()) drop_processes();
      } while (simplify_settings());
    });
    within(kEffortOnOtherPlans, [&] { try_other_plans(); });
    within(kEffortOnSchedule, [&] {
      if (is_loop()) return;
      drop_processes();
      cut_tails();
      shrink(best_.schedule, [&](const Schedule& candidate) { return retry(candidate); });
    });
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

  void within(std::int64_t effort, FunctionRef<void()> work) {
    effort_left_ = effort;
    try {
      if (!met_limit_) met_limit_ = !why_cut_short(work).empty();
    } catch (const OutOfEffort&) {
      // What has been reached stands.
    }
  }

  [[nodiscard]] bool trace_would_fit() const {
    return why_cut_short([&] { make_room(best_.schedule.size() * kBytesPerTracedStep); }).empty();
  }

  // Goes on after a limit, but only until there is memory for a trace.
  void shrink_to_fit() {
    const Overtime overtime;
    met_limit_ = false;
    is_in_overtime_ = true;
    within(kEffortOnSchedule, [&] {
      names_ = process_names(*build(draft_));
      drop_processes();
      cut_tails();
    });
  }

  std::unique_ptr<System> build(const Draft& draft) {
    if (effort_left_ <= 0 || (is_in_overtime_ && trace_would_fit())) throw OutOfEffort{};
    check_limits();
    std::unique_ptr<System> system = try_building(draft.experiment());
    if (system) {
      effort_left_ -=
          kProcessEffort * std::ssize(system->processes()) + std::ssize(system->cells());
    }
    return system;
  }

  std::optional<Schedule> moves_if_failed(LoggedExecution& run) {
    effort_left_ -= static_cast<std::int64_t>(run.steps());
    if (!run.violation() || run.violation()->property != violation_.property) return std::nullopt;
    return run.take_moves();
  }

  // `to_the_end` lets the run go on after its moves, which a failure at rest needs in any case.
  std::optional<Schedule> retry(const Draft& draft, const Schedule& schedule, bool to_the_end) {
    const std::unique_ptr<System> system = build(draft);
    LoggedExecution run(*system);
    run.keep_moves();
    run.start();
    follow(run, schedule);
    const std::uint64_t most_steps = 2 * best_.schedule.size();
    if (to_the_end || violation_.property == system->deadlock_property()) {
      finish_fairly(run, most_steps);
    } else if (!run.violation() && fails_at_rest_) {
      come_to_rest(run, most_steps);
    }
    return moves_if_failed(run);
  }

  std::optional<Schedule> retry(const Schedule& schedule) { return retry(draft_, schedule, false); }

  void learn_moment() {
    fails_at_rest_ = false;
    fails_at_rest_ = !retry(best_.schedule);
  }

  std::optional<Witness> run_plan(const Draft& draft, const Plan& plan) {
    const std::unique_ptr<System> system = build(draft);
    RandomRun run(*system, plan);
    run.keep_moves();
    run.run(is_loop() ? best_.schedule.size() : cases_.step_limit(*system));
    if (!is_loop()) return as_witness(moves_if_failed(run));
    effort_left_ -= kEffortOnOneLoop + static_cast<std::int64_t>(run.steps());
    std::optional<Loop> loop = find_loop(draft.experiment(), plan, run);
    if (!loop || loop->violation.property != violation_.property) return std::nullopt;
    return std::move(loop->witness);
  }

  static std::optional<Witness> as_witness(std::optional<Schedule> moves) {
    if (!moves) return std::nullopt;
    return Witness{std::move(*moves)};
  }

  void adopt_if_shorter(std::optional<Witness> found) {
    if (found && found->schedule.size() < best_.schedule.size()) best_ = std::move(*found);
  }

  // Leaves out all the moves of ever smaller groups of processes.
  void drop_processes() {
    learn_moment();
    for (std::size_t group = std::bit_ceil(names_.size()) / 2; group > 0; group /= 2) {
      for (std::size_t first = 0; first < names_.size(); first += group) {
        check_limits();
        Schedule candidate = best_.schedule;
        const auto in_group = [&](const Move& move) { return index(move.process) - first < group; };
        if (std::erase_if(candidate, in_group) > 0) adopt_if_shorter(as_witness(retry(candidate)));
      }
    }
  }

  // Stops each process as early as it can be, which removes most of what is idle in few tries.
  void cut_tails() {
    for (std::size_t id = 0; id < names_.size(); ++id) {
      for (std::size_t length = std::bit_floor(best_.schedule.size()); length > 0; length /= 2) {
        check_limits();
        Schedule candidate = best_.schedule;
        std::size_t left = length;
        for (std::size_t i = candidate.size(); i-- > 0 && left > 0;) {
          if (index(candidate[i].process) != id) continue;
          candidate[i].process = kNobody;
          --left;
        }
        if (left > 0) continue;
        std::erase_if(candidate, [](const Move& move) { return move.process == kNobody; });
        adopt_if_shorter(as_witness(retry(candidate)));
      }
    }
  }

  bool simplify_settings() {
    bool simpler = false;
    for (const Generator* generator : generators_of(*draft_.experiment().model)) {
      if (!generator->simplify) continue;
      generator->simplify(draft_, [&](const Changes& changes) {
        const bool taken = offer(changes);
        simpler = simpler || taken;
        return taken;
      });
    }
    return simpler;
  }

  bool offer(const Changes& changes) {
    Draft candidate = draft_;
    bool differs = false;
    for (const auto& [name, text] : changes) {
      if (!candidate.is_open(name)) return false;
      candidate.set(name, text);
      differs = differs || candidate.settings().entries().at(name).value !=
                               draft_.settings().entries().at(name).value;
    }
    const std::unique_ptr<System> system = differs ? build(candidate) : nullptr;
    if (!system) return false;
    std::vector<std::string> names = process_names(*system);
    std::optional<Witness> found = find_failure(candidate, names);
    if (!found) return false;
    draft_ = std::move(candidate);
    names_ = std::move(names);
    best_ = std::move(*found);
    return true;
  }

  // Other settings shift every step, so the old schedule is only the first guess.
  std::optional<Witness> find_failure(const Draft& draft, const std::vector<std::string>& names) {
    if (!is_loop()) {
      for (const Schedule& guess : recast(best_.schedule, names_, names)) {
        if (auto found = as_witness(retry(draft, guess, true))) return found;
      }
    }
    const std::int64_t enough = effort_left_ - kEffortOnOneOffer;
    for (Plan plan = plan_; effort_left_ > enough; plan = next_plan()) {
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
    for (int i = 0; i < kMostOtherPlans; ++i) adopt_if_shorter(run_plan(draft_, next_plan()));
  }

  static constexpr auto kNobody = static_cast<ProcessId>(~std::uint32_t{0});

  const Cases& cases_;
  Draft draft_;
  Random seeds_;
  Plan plan_;
  std::vector<std::string> names_;
  Violation violation_;
  Witness best_;
  bool fails_at_rest_ = false;
  bool met_limit_ = false;
  bool is_in_overtime_ = false;
  std::int64_t effort_left_ = 0;
};

}  // namespace

Counterexample shrink_run(const Cases& cases, FailedRun failed) {
  return Shrinker(cases, std::move(failed)).run();
}

}  // namespace walsim::sim
