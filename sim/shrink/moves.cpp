#include "sim/shrink/moves.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "sim/base/limits.hpp"
#include "sim/run/fair.hpp"
#include "sim/run/follow.hpp"

namespace walsim::sim {
namespace {

// Short runs are tried at every length and place, since a loop's body can be any of them.
constexpr std::size_t kShortRun = 16;

Shrinker<Schedule>::Cost cost(const Schedule& schedule) {
  std::size_t eventful = 0;
  for (const Move& move : schedule) {
    for (const std::uint32_t choice : move.choices) eventful += choice != 0 ? 1 : 0;
  }
  return {schedule.size(), eventful};
}

// Tries to leave out those moves of the processes in [first_id, end_id) whose places among them are
// in [first, end). Nothing if there are none.
std::optional<bool> drop(Shrinker<Schedule>& shrinker, std::size_t first_id, std::size_t end_id,
                         std::size_t first, std::size_t end) {
  Schedule candidate;
  std::size_t place = 0;
  for (const Move& move : shrinker.best()) {
    const bool counts = index(move.process) >= first_id && index(move.process) < end_id;
    if (!counts || place < first || place >= end) candidate.push_back(move);
    place += counts ? 1 : 0;
  }
  if (first >= place) return std::nullopt;
  return shrinker.attempt(candidate);
}

// Leaves out all the moves of ever smaller groups of processes.
void drop_processes(Shrinker<Schedule>& shrinker, std::size_t processes) {
  for (std::size_t group = std::bit_ceil(processes) / 2; group > 0; group /= 2) {
    for (std::size_t first = 0; first < processes; first += group) {
      check_limits();
      drop(shrinker, first, first + group, 0, SIZE_MAX);
    }
  }
}

// Stops each process as early as it can be, which removes most of what is idle in few tries.
void cut_tails(Shrinker<Schedule>& shrinker, std::size_t processes) {
  for (std::uint32_t id = 0; id < processes; ++id) {
    for (std::size_t length = std::bit_floor(shrinker.best().size()); length > 0; length /= 2) {
      check_limits();
      const auto own = static_cast<std::size_t>(
          std::ranges::count(shrinker.best(), ProcessId{id}, &Move::process));
      if (own >= length) drop(shrinker, id, id + 1, own - length, own);
    }
  }
}

// Tries to leave out `length` moves in a row, of one process or of all.
void drop_runs(Shrinker<Schedule>& shrinker, std::optional<ProcessId> process, std::size_t length) {
  const std::size_t first_id = process ? index(*process) : 0;
  const std::size_t end_id = process ? first_id + 1 : SIZE_MAX;
  for (std::size_t first = 0;;) {
    const std::optional<bool> dropped = drop(shrinker, first_id, end_id, first, first + length);
    if (!dropped) return;
    if (!*dropped) first += length > kShortRun ? length / 2 : 1;
  }
}

void simplify_choices(Shrinker<Schedule>& shrinker) {
  const Schedule& best = shrinker.best();
  for (std::size_t i = 0; i < best.size(); ++i) {
    for (std::size_t j = 0; i < best.size() && j < best[i].choices.size(); ++j) {
      if (best[i].choices[j] == 0) continue;
      Schedule candidate = best;
      candidate[i].choices[j] = 0;
      shrinker.attempt(candidate);
    }
  }
}

}  // namespace

void shrink(Schedule& failing, Shrinker<Schedule>::Retry retry) {
  Shrinker<Schedule> shrinker(failing, cost, retry);
  shrinker.repeat([&] {
    std::set<std::optional<ProcessId>> whose{std::nullopt};
    for (const Move& move : failing) whose.insert(move.process);
    for (std::size_t length = std::bit_ceil(failing.size()); length > 0;
         length = length > kShortRun ? length / 2 : length - 1) {
      for (const std::optional<ProcessId> process : whose) drop_runs(shrinker, process, length);
    }
    simplify_choices(shrinker);
  });
}

std::optional<Schedule> moves_if_failed(Subject& run, const std::string& property, Effort& effort) {
  effort.spend(run.steps());
  if (!run.violation() || run.violation()->property != property) return std::nullopt;
  return std::move(run.moves());
}

std::optional<Schedule> rerun(Subject& run, const Schedule& schedule, Sequel sequel,
                              std::uint64_t most_more_steps, const std::string& property,
                              Effort& effort) {
  run.keep_moves();
  run.start();
  follow_schedule(run, schedule);
  if (sequel == Sequel::to_the_end || property == run.deadlock_property()) {
    finish_fairly(run, most_more_steps);
  } else if (sequel == Sequel::to_rest && !run.violation()) {
    come_to_rest(run, most_more_steps);
  }
  return moves_if_failed(run, property, effort);
}

void shrink_failure(const SubjectMaker& make, const std::string& property, Schedule& failing,
                    Grain grain, Effort& effort) {
  Sequel sequel = Sequel::none;
  std::size_t processes = 0;
  const auto retry = [&](const Schedule& candidate) {
    effort.check();
    const std::unique_ptr<Subject> run = make();
    auto moves = rerun(*run, candidate, sequel, 2 * failing.size(), property, effort);
    processes = run->processes().size();
    return moves;
  };
  if (!retry(failing)) sequel = Sequel::to_rest;
  const std::size_t all = processes;
  Shrinker<Schedule> shrinker(failing, cost, retry);
  drop_processes(shrinker, all);
  if (grain >= Grain::tails) cut_tails(shrinker, all);
  if (grain >= Grain::moves) shrink(failing, retry);
}

}  // namespace walsim::sim
