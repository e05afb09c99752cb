#include "sim/shrink/turns.hpp"

#include <algorithm>
#include <deque>

#include "sim/base/text.hpp"
#include "sim/run/fair.hpp"

namespace walsim::sim {
namespace {

void take(Subject& run, const Turn& turn, std::uint64_t most_steps) {
  for (const ProcessId id : run.processes()) {
    if (run.name(id) != turn.process) continue;
    if (turn.is_early_timeout && !run.violation() && !run.at_rest()) run.step(id);
    auto visits = turn.is_preempted ? std::ranges::count(turn.sites, turn.sites.back()) : -1;
    while (visits != 0 && run.readiness(id) == Readiness::ready) {
      if (run.violation() || run.steps() >= most_steps) return;
      run.step(id);
      if (turn.is_preempted && run.site(id) == turn.sites.back()) --visits;
    }
  }
}

// False if there is no timer.
bool end_rest(Subject& run) {
  for (const ProcessId id : run.processes()) {
    if (run.readiness(id) == Readiness::timeout) return run.step(id) == Readiness::timeout;
  }
  return false;
}

std::string kind_of(const std::string& process) {
  return std::string(
      trim(std::string_view(process).substr(0, process.find_first_of("#0123456789"))));
}

void remove_deviation(Round& round, Round::iterator turn, Merge merge) {
  const auto next = std::ranges::find(turn + 1, round.end(), turn->process, &Turn::process);
  if (turn->is_preempted && next != round.end()) {
    next->sites.insert(next->sites.begin(), turn->sites.begin(), turn->sites.end());
    if (merge == Merge::sooner) *turn = *next;
    round.erase(merge == Merge::sooner ? next : turn);
  } else if (turn->is_preempted && merge == Merge::sooner) {
    turn->is_preempted = false;
  } else {
    round.erase(turn);
  }
}

}  // namespace

std::size_t deviations(const Rounds& rounds) {
  std::size_t count = 0;
  for (const Round& round : rounds) {
    count += static_cast<std::size_t>(std::ranges::count_if(round, &Turn::is_deviation));
  }
  return count;
}

void TurnLog::before_step(ProcessId id) {
  if (id == last_) return;
  if (last_ != kNobody) rounds.back().back().is_preempted = true;
  if (std::exchange(has_rested_, false)) rounds.emplace_back();
  const bool is_timeout = subject_.readiness(id) == Readiness::timeout;
  has_rested_ = is_timeout && subject_.at_rest();
  if (!has_rested_) {
    rounds.back().push_back({.process = subject_.name(id), .is_early_timeout = is_timeout});
  }
}

void TurnLog::after_step(ProcessId id) {
  last_ = subject_.readiness(id) == Readiness::ready ? id : kNobody;
  if (!has_rested_) rounds.back().back().sites.push_back(subject_.site(id));
}

void follow_rounds(Subject& run, const Rounds& rounds, Repeat repeat, std::uint64_t most_steps) {
  const auto goes_on = [&] { return !run.violation() && run.steps() < most_steps; };
  run.start();
  for (std::size_t next = 0; goes_on(); ++next) {
    if (repeat == Repeat::for_ever && next == rounds.size()) next = 0;
    if (next < rounds.size()) {
      for (const Turn& turn : rounds[next]) take(run, turn, most_steps);
    }
    if (goes_on()) come_to_rest(run, most_steps - run.steps());
    if (goes_on() && !end_rest(run)) return;
  }
}

std::vector<Hold> holds_in(const Rounds& rounds, const std::string& suspect) {
  std::vector<Hold> holds;
  for (auto round = rounds.rbegin(); round != rounds.rend(); ++round) {
    for (auto turn = round->rbegin(); turn != round->rend(); ++turn) {
      if (!turn->is_preempted) continue;
      Hold hold{kind_of(turn->process), turn->sites.back()};
      if (std::ranges::count(holds, hold) == 0) holds.push_back(std::move(hold));
    }
  }
  std::stable_partition(holds.begin(), holds.end(),
                        [&](const Hold& each) { return each.kind == kind_of(suspect); });
  return holds;
}

void follow_holds(Subject& run, const std::vector<Hold>& holds, std::uint64_t most_steps) {
  const auto goes_on = [&] { return !run.violation() && run.steps() < most_steps; };
  std::deque<ProcessId> held;
  const auto take_turn = [&](ProcessId id) {
    while (goes_on() && run.readiness(id) == Readiness::ready) {
      run.step(id);
      if (std::ranges::count(holds, Hold{kind_of(run.name(id)), run.site(id)}) > 0)
        return held.push_back(id);
    }
  };
  run.start();
  while (goes_on()) {
    const std::uint64_t before = run.steps();
    for (const ProcessId id : run.processes()) {
      if (std::ranges::count(held, id) == 0) take_turn(id);
    }
    if (run.steps() != before) continue;
    if (held.empty() && !end_rest(run)) return;
    if (held.empty()) continue;
    const ProcessId longest_held = held.front();
    held.pop_front();
    take_turn(longest_held);
  }
}

Rounds without_deviations(Rounds rounds, std::size_t first, std::size_t end, Merge merge) {
  // From the last on, so that a merged turn is preempted only where that is to stay.
  std::size_t number = deviations(rounds);
  for (auto round = rounds.rbegin(); round != rounds.rend(); ++round) {
    for (auto place = std::ssize(*round); place-- > 0;) {
      const auto turn = round->begin() + place;
      if (turn->is_deviation() && --number >= first && number < end) {
        remove_deviation(*round, turn, merge);
      }
    }
  }
  return rounds;
}

}  // namespace walsim::sim
