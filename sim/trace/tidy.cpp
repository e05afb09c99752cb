#include "sim/trace/tidy.hpp"

#include <algorithm>
#include <map>

#include "sim/base/limits.hpp"
#include "sim/run/follow.hpp"
#include "sim/shrink/shrinker.hpp"
#include "sim/trace/causality.hpp"
#include "sim/trace/recorder.hpp"

namespace walsim::sim {
namespace {

// The steps that all attempts together may take.
constexpr std::int64_t kStepBudget = 1'000'000;

// Where each turn begins, and then where the last one ends.
std::vector<std::size_t> turn_starts(const Schedule& schedule) {
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < schedule.size(); ++i) {
    if (i == 0 || schedule[i].process != schedule[i - 1].process) starts.push_back(i);
  }
  starts.push_back(schedule.size());
  return starts;
}

std::size_t turns(const Schedule& schedule) { return turn_starts(schedule).size() - 1; }

// Orders the steps from the end, staying with a process for as long as their causes allow. So each
// step comes as late as it can, next to the steps that it matters to.
class Regrouping {
 public:
  explicit Regrouping(const Trace& trace)
      : moves_(schedule_of(trace)), causes_(direct_causes(trace)), effects_left_(moves_.size()) {
    for (const auto& causes : causes_) {
      for (const std::size_t cause : causes) ++effects_left_[cause];
    }
    for (std::size_t i = 0; i < moves_.size(); ++i) steps_left_[moves_[i].process].push_back(i);
  }

  Schedule schedule() {
    Schedule reversed;
    for (ProcessId id = moves_.back().process; reversed.size() < moves_.size();
         id = longest_turn()) {
      check_limits();
      for (const std::size_t step : take_turn(id)) reversed.push_back(moves_[step]);
    }
    return {reversed.rbegin(), reversed.rend()};
  }

 private:
  std::vector<std::size_t> take_turn(ProcessId id) {
    std::vector<std::size_t> turn;
    for (auto& left = steps_left_[id]; !left.empty() && effects_left_[left.back()] == 0;
         left.pop_back()) {
      turn.push_back(left.back());
      for (const std::size_t cause : causes_[left.back()]) --effects_left_[cause];
    }
    return turn;
  }

  ProcessId longest_turn() {
    ProcessId best{};
    std::size_t longest = 0;
    for (auto& [id, left] : steps_left_) {
      const std::vector<std::size_t> turn = take_turn(id);
      left.insert(left.end(), turn.rbegin(), turn.rend());
      for (const std::size_t step : turn) {
        for (const std::size_t cause : causes_[step]) ++effects_left_[cause];
      }
      if (turn.size() > longest) {
        longest = turn.size();
        best = id;
      }
    }
    return best;
  }

  Schedule moves_;
  std::vector<std::vector<std::size_t>> causes_;
  std::vector<std::size_t> effects_left_;
  std::map<ProcessId, std::vector<std::size_t>> steps_left_;
};

// Keeps the order of the turns, but lets each go on until it needs another process. A write that
// spoils something then comes right before the step that sees it.
Schedule lengthen_turns(const Trace& trace) {
  const Schedule moves = schedule_of(trace);
  const auto causes = direct_causes(trace);
  std::vector<bool> taken(moves.size());
  const auto is_taken = [&](std::size_t step) -> bool { return taken[step]; };
  Schedule schedule;
  for (std::size_t first = 0; first < moves.size(); ++first) {
    if (taken[first]) continue;
    check_limits();
    for (std::size_t step = first; step < moves.size(); ++step) {
      if (moves[step].process != moves[first].process) continue;
      if (!std::all_of(causes[step].begin(), causes[step].end(), is_taken)) break;
      taken[step] = true;
      schedule.push_back(moves[step]);
    }
  }
  return schedule;
}

// Moves a turn down to its process's next one, or that one up.
bool join_with_next(Shrinker<Schedule>& shrinker, std::size_t turn) {
  check_limits();
  const Schedule& best = shrinker.best();
  const std::vector<std::size_t> starts = turn_starts(best);
  const auto try_swapping = [&](std::size_t first, std::size_t middle, std::size_t last) {
    Schedule candidate = best;
    std::rotate(&candidate[starts[first]], &candidate[starts[middle]],
                candidate.data() + starts[last]);
    return shrinker.attempt(candidate);
  };
  for (std::size_t next = turn + 1; next + 1 < starts.size(); ++next) {
    if (best[starts[next]].process != best[starts[turn]].process) continue;
    return try_swapping(turn, turn + 1, next) || try_swapping(turn + 1, next, next + 1);
  }
  return false;
}

// Joins turns across steps that do depend on each other, where the failure does not care.
Schedule join_turns(const SubjectMaker& make, const Trace& trace) {
  Effort effort;
  const auto retry = [&](const Schedule& candidate) -> std::optional<Schedule> {
    effort.check();
    effort.spend(candidate.size() + trace.cells.size());
    const std::unique_ptr<Subject> run = make();
    const auto none_skipped = [&](std::size_t number, Move&) { return run->steps() == number; };
    run->start();
    follow_schedule(*run, candidate, none_skipped);
    if (run->violation() != trace.failure->violation) return std::nullopt;
    return Schedule(candidate.data(), candidate.data() + run->steps());
  };
  Schedule best = schedule_of(trace);
  const auto cost = [](const Schedule& each) { return Shrinker<Schedule>::Cost{turns(each), 0}; };
  Shrinker<Schedule> shrinker(best, cost, retry);
  effort.within(kStepBudget, [&] {
    shrinker.repeat([&] {
      for (std::size_t turn = 0; turn < turns(best); ++turn) {
        while (join_with_next(shrinker, turn)) continue;
      }
    });
  });
  return best;
}

void adopt_if_better(const SubjectMaker& make, const Schedule& schedule, Trace& trace) {
  if (turns(schedule) > turns(schedule_of(trace))) return;
  Trace candidate = record_witness(*make(), {schedule});
  if (!candidate.failure || candidate.failure->violation != trace.failure->violation) return;
  if (candidate.failure->error.empty() && !trace.failure->error.empty()) return;
  trace = std::move(candidate);
}

}  // namespace

Trace tidy(const SubjectMaker& make, Trace trace) {
  if (trace.steps.empty() || !trace.failure || trace.failure->moment == Moment::loop) {
    return trace;
  }
  why_cut_short([&] {
    adopt_if_better(make, Regrouping(trace).schedule(), trace);
    // At rest, a timer might get out of another final state, and one run cannot tell.
    if (trace.failure->moment == Moment::step) {
      adopt_if_better(make, join_turns(make, trace), trace);
      adopt_if_better(make, Regrouping(trace).schedule(), trace);
    }
    adopt_if_better(make, lengthen_turns(trace), trace);
  });
  return trace;
}

}  // namespace walsim::sim
