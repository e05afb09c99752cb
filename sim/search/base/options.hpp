// What an exhaustive search is asked, and what it answers.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/limits.hpp"
#include "sim/config/inquiry.hpp"
#include "sim/process/system.hpp"
#include "sim/run/schedule.hpp"

namespace walsim::sim {

enum class Strategy : std::uint8_t { automatic, sets, bfs };

// Counts by sets outgrow 64 bits.
__extension__ using StateCount = unsigned __int128;

// Stands for this many or more.
inline constexpr StateCount kCountless = ~StateCount{0};

inline void add_states(StateCount& sum, StateCount count, StateCount times = 1) {
  if (__builtin_mul_overflow(count, times, &count) || __builtin_add_overflow(sum, count, &sum))
    sum = kCountless;
}

// How far a search has got, for SearchOptions::on_progress.
struct Progress {
  std::string phase;
  StateCount states = 0;
  std::uint64_t memory_bytes = 0;
  std::string warning;  // set once the search expects to run out of budget
};

struct SearchOptions {
  [[nodiscard]] Limits limits() const { return {max_seconds, max_memory_bytes, interrupted}; }

  Strategy strategy = Strategy::automatic;
  bool reduce = true;
  unsigned threads = 1;
  std::optional<double> max_seconds{};
  std::optional<std::uint64_t> max_memory_bytes{};  // default: most of what is free
  std::optional<unsigned> max_preemptions{};
  Schedule prefix{};  // the search starts after these steps; a result's schedule includes them

  // A violation found another way gets a shortest trace if breadth-first search reaches one within
  // this many states.
  std::uint64_t most_states_for_shortest = 16'000'000;

  // Beyond this many states, liveness is first tried without a graph of them all.
  std::uint64_t most_states_for_graph = 2'000'000;

  // A search by sets is large after this much of SetSearch::work(), about a second's. It then takes
  // on the other threads, and keeps readers as independent sets. At a quarter of that, it may give
  // way to the breadth-first search.
  std::uint64_t large_work = 100'000'000;

  bool advises_if_cut_short = true;  // why_incomplete then ends with what to try
  const std::atomic<bool>* interrupted = nullptr;
  std::function<void(const Progress&)> on_progress{};  // a few times a second, on one thread
  InquiryOf<Builder> inquiry{};
};

enum class Outcome : std::uint8_t { holds, violated, incomplete };

// The longest that a property with a bound has had to wait, and a run in which it does.
struct WorstCase {
  std::string property;
  std::uint64_t steps = 0;
  Schedule schedule{};
};

struct SearchResult {
  Outcome outcome = Outcome::incomplete;
  StateCount states = 0;
  bool is_count_exact = true;  // or else it is kCountless, or includes states that no run reaches
  std::string why_incomplete;
  std::vector<std::string> goals_missed;

  // Both are set unless the search was cut short. The merges are proved if there is no doubt.
  std::optional<std::vector<std::string>> doubts;
  Answers answers;

  // For a violation: unfused steps that direct execution has confirmed. Either the last step
  // fails, or the system is then at rest and check_at_rest() or check_deadlock() does.
  std::optional<Violation> violation;
  Schedule schedule;
  bool shortest = false;
  std::optional<std::size_t> loop_start;  // or else the steps from here on can repeat for ever

  std::vector<WorstCase> worst_cases;  // if all holds
};

}  // namespace walsim::sim
