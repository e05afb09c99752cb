// A schedule as turns that end at a place in the code, or where the process has to wait. Unlike a
// list of moves, it still means much the same when the run around it changes.
#pragma once

#include <string>
#include <vector>

#include "sim/run/subject.hpp"

namespace walsim::sim {

// Steps that one process takes in a row.
struct Turn {
  // The two ways in which a schedule departs from letting each process run until it waits.
  [[nodiscard]] bool is_deviation() const { return is_preempted || is_early_timeout; }

  std::string process;
  std::vector<std::uint64_t> sites{};  // that it came to, after each step
  bool is_preempted = false;           // at the last of those
  bool is_early_timeout = false;       // while others had work
};

// The turns up to a rest, which a timeout then ends. With none, everyone runs in order.
using Round = std::vector<Turn>;
using Rounds = std::vector<Round>;

std::size_t deviations(const Rounds& rounds);

// Writes down a run as rounds. It must be made before the first step.
class TurnLog final : Observer {
 public:
  explicit TurnLog(Subject& subject) : Observer(subject) {}

  Rounds rounds;

 private:
  void before_step(ProcessId id) override;
  void after_step(ProcessId id) override;

  ProcessId last_ = kNobody;  // whose turn it still is
  bool has_rested_ = true;
};

enum class Repeat : std::uint8_t { once, for_ever };

// Starts the subject, takes those of the turns that can be taken, and goes on to the run's end.
void follow_rounds(Subject& run, const Rounds& rounds, Repeat repeat, std::uint64_t most_steps);

// A schedule that fits any workload: processes of this kind are preempted whenever they come to
// this site, for as long as anyone else can go on.
struct Hold {
  std::string kind;  // a name up to its first number
  std::uint64_t site = 0;

  bool operator==(const Hold&) const = default;
};

// Those that the preemptions suggest: the latest first, and before all others the suspect's.
std::vector<Hold> holds_in(const Rounds& rounds, const std::string& suspect);

void follow_holds(Subject& run, const std::vector<Hold>& holds, std::uint64_t most_steps);

// A preemption goes away if the process's next turn is taken with this one, or this with that.
enum class Merge : std::uint8_t { sooner, later };

// Without the deviations whose numbers are in [first, end).
Rounds without_deviations(Rounds rounds, std::size_t first, std::size_t end, Merge merge);

}  // namespace walsim::sim
