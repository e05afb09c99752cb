#include "sim/schedule/random_run.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <queue>
#include <set>

#include "sim/schedule/scheduler.hpp"

namespace walsim::sim {
namespace {

constexpr std::uint64_t kStepsBetweenPolls = 1U << 16U;
constexpr int kRepeatsToSettle = 2;

// Stalls last up to 2 to the power of this many steps, with every order of magnitude as likely.
constexpr std::uint32_t kStallMagnitudes = 14;

// Each run gives each question one of these: once in how many times any answer will do, and not
// only the uneventful one. 0 is never.
constexpr std::array<std::uint32_t, 8> kAnswerIntervals = {0, 1, 1, 1, 4, 4, 16, 64};

class RandomRun : Pinned {
 public:
  RandomRun(Subject& subject, const Plan& plan)
      : subject_(subject),
        plan_(plan),
        random_(plan.seed),
        scheduler_(make_scheduler(plan, subject.processes().size(), random_)),
        standings_(subject.processes().size()),
        next_stall_(next_time(plan.stall_interval)),
        next_timer_(next_time(plan.timer_interval)) {
    subject.answerer = std::bind_front(&RandomRun::answer, this);
  }
  ~RandomRun() { subject_.answerer = nullptr; }

  // False if it gave up.
  bool run(std::uint64_t most_steps, FunctionRef<bool()> give_up) {
    for (const ProcessId id : subject_.processes()) {
      // A process that is ready from the start, such as one that crashes the rest, must get to act
      // late as well.
      if (plan_.stall_interval != 0 && random_.below(3) == 0) {
        stall(id);
      } else {
        scheduler_->add(id);
      }
    }
    while (subject_.steps() < most_steps &&
           follow_plan(std::min(most_steps, subject_.steps() + kStepsBetweenPolls))) {
      if (give_up && give_up()) return false;
    }
    return true;
  }

 private:
  enum class Place : std::uint8_t { active, stalled, waiting };

  struct Standing {
    Place place = Place::active;
    bool timer_listed = false;
    bool timer_due = false;
  };

  using Stall = std::pair<std::uint64_t, ProcessId>;  // when it ends, and whose it is

  std::uint32_t answer(std::string_view question, std::uint32_t count) {
    const Hash kind = mix_bytes(plan_.seed, question.data(), question.size());
    const std::uint32_t interval = kAnswerIntervals[kind % kAnswerIntervals.size()];
    return interval != 0 && random_.below(interval) == 0 ? random_.below(count) : 0;
  }

  // False once the run has failed or settled.
  bool follow_plan(std::uint64_t last_step) {
    while (!subject_.violation()) {
      if (subject_.steps() >= last_step) return true;
      if (const std::optional<ProcessId> id = scheduler_->take()) {
        subject_.take_turn(*id, can_step(*id, subject_.readiness(*id)),
                           [&](Readiness now) { return keeps_turn(*id, now, last_step); });
      } else if (!pass_time()) {
        break;
      }
    }
    return false;
  }

  // After a step: how the process takes another, or `blocked` once it has been put where it waits.
  [[gnu::flatten]] Readiness keeps_turn(ProcessId id, Readiness now, std::uint64_t last_step) {
    handle_due_events();
    const Readiness how = can_step(id, now);
    if (how == Readiness::blocked) return how;
    if (should_stall(id)) {
      stall(id);
    } else if (scheduler_->preempts(id) || subject_.steps() >= last_step) {
      scheduler_->add(id);
    } else {
      return how;
    }
    return Readiness::blocked;
  }

  // Says how it can, or else parks it and says `blocked`.
  Readiness can_step(ProcessId id, Readiness how) {
    Standing& standing = standings_[index(id)];
    const bool timer_due = std::exchange(standing.timer_due, false);
    if (how == Readiness::ready || (how == Readiness::timeout && timer_due)) return how;
    standing.place = Place::waiting;
    if (how != Readiness::finished) subject_.park(id);
    if (how == Readiness::timeout && !std::exchange(standing.timer_listed, true)) {
      timers_.push_back(id);
    }
    return Readiness::blocked;
  }

  void activate(ProcessId id) {
    standings_[index(id)].place = Place::active;
    scheduler_->add(id);
  }

  void handle_due_events() {
    for (const ProcessId id : subject_.woken()) {
      if (index(id) >= standings_.size()) standings_.resize(index(id) + 1, {Place::waiting});
      if (standings_[index(id)].place == Place::waiting) activate(id);
    }
    subject_.woken().clear();
    while (!stalls_.empty() && stalls_.top().first <= subject_.steps()) end_stall();
    if (subject_.steps() >= next_timer_) {
      fire_timer();
      next_timer_ = next_time(plan_.timer_interval);
    }
  }

  std::uint64_t next_time(std::uint32_t interval) {
    if (interval == 0) return std::numeric_limits<std::uint64_t>::max();
    return subject_.steps() + 1 + random_.below(std::uint64_t{2} * interval);
  }

  bool should_stall(ProcessId id) {
    if (subject_.steps() >= next_stall_) {
      next_stall_ = next_time(plan_.stall_interval);
      return true;
    }
    if (plan_.stall_invited != 0 && subject_.pending(id)->invites_preemption) {
      return random_.below(plan_.stall_invited) == 0;
    }
    // A narrow window is seldom hit by chance, but often if everyone lingers in the same place.
    return plan_.stall_sites != 0 &&
           Random(plan_.seed ^ subject_.site(id)).below(plan_.stall_sites) == 0 &&
           random_.below(2) == 0;
  }

  void stall(ProcessId id) {
    const std::uint64_t longest = std::uint64_t{4} << random_.below(kStallMagnitudes - 1);
    standings_[index(id)].place = Place::stalled;
    stalls_.emplace(subject_.steps() + 1 + random_.below(longest), id);
  }

  void end_stall() {
    activate(stalls_.top().second);
    stalls_.pop();
  }

  // Lets one wait time out when its process is next picked. False if no wait has a timer.
  bool fire_timer() {
    while (!timers_.empty()) {
      const ProcessId id = std::exchange(timers_[random_.below(timers_.size())], timers_.back());
      timers_.pop_back();
      Standing& standing = standings_[index(id)];
      standing.timer_listed = false;
      if (standing.place != Place::waiting) continue;
      standing.timer_due = true;
      activate(id);
      return true;
    }
    return false;
  }

  // For when nobody wants to run. False if waiting any longer would change nothing.
  bool pass_time() {
    if (!stalls_.empty()) {
      if (random_.below(3) != 0 || !fire_timer()) end_stall();
      return true;
    }
    // Before any timer, which would cover up a lost wakeup.
    subject_.check_at_rest();
    if (timers_.empty() || has_settled()) return false;
    while (fire_timer()) continue;
    return true;
  }

  // Rounds of timeouts that achieve nothing soon repeat in length, though not in what they leave in
  // shared memory: wait lists come out in another order. A wrong guess only starts the fair phase
  // early.
  bool has_settled() {
    if (subject_.has_work_left()) return false;
    const std::uint64_t length = subject_.steps() - std::exchange(last_rest_, subject_.steps());
    repeats_ = round_lengths_.insert(length).second ? 0 : repeats_ + 1;
    return repeats_ == kRepeatsToSettle;
  }

  Subject& subject_;
  Plan plan_;
  Random random_;
  std::unique_ptr<Scheduler> scheduler_;
  std::vector<Standing> standings_;
  std::vector<ProcessId> timers_;  // may hold processes whose waits are over
  std::priority_queue<Stall, std::vector<Stall>, std::greater<>> stalls_;
  std::uint64_t next_stall_;
  std::uint64_t next_timer_;
  std::uint64_t last_rest_ = 0;
  std::set<std::uint64_t> round_lengths_;
  int repeats_ = 0;
};

}  // namespace

Ending run_randomly(Subject& subject, const Plan& plan, std::uint64_t most_steps,
                    FunctionRef<bool()> give_up) {
  subject.start();
  if (!RandomRun(subject, plan).run(most_steps, give_up)) return Ending::out_of_steps;
  return finish_fairly(subject, most_steps);
}

}  // namespace walsim::sim
