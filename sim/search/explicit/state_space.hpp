// The states of a system one by one, and the successors of each.
#pragma once

#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "sim/base/random.hpp"
#include "sim/search/automata/automata.hpp"
#include "sim/search/base/budget.hpp"

namespace walsim::sim {

// The code of each cell, then the node of each process. Under a bound on preemptions, there follow
// who ran last and how many there have been.
using State = std::vector<Code>;
using StateView = std::span<const Code>;

// What one slot of a state adds to its fingerprint.
inline Hash slot_hash(std::size_t slot, Code value) {
  return Random(std::uint64_t{slot} << 32U | value).next();
}

// The sum of its slot_hash()es, so that a step can update it.
Hash fingerprint(StateView state);

inline void apply_writes(State& state, std::span<const Write> writes) {
  for (const Write write : writes) state[write.cell] = write.value;
}

// What can happen in one state. Callers reuse one, to spare its allocations.
struct Successors {
  Path steps;                      // timeouts included; a step with a violation ends the run
  std::vector<ProcessId> blocked;  // those with work left
  bool at_rest = false;            // no process can go on except by a timeout
  const Edge* failed_check = nullptr;
  std::optional<ProcessId> running;  // whose turn another's step would cut short
};

// A violation that shows in a state, or in `step` from it.
struct Fault {
  std::string property;
  const Edge* step = nullptr;
};

// The automata and the budget must outlive it. Whatever is not const may learn, so it is for their
// thread only, and may throw OutOfBudget.
class StateSpace : Pinned {
 public:
  StateSpace(Automata& automata, Budget& budget, std::optional<unsigned> max_preemptions = {});

  [[nodiscard]] Automata& automata() const { return automata_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] State initial() const { return State(width_); }
  [[nodiscard]] std::size_t slot(ProcessId id) const { return cell_count_ + index(id); }

  // The process whose node that slot holds, or to which the model says that its cell belongs.
  [[nodiscard]] std::optional<ProcessId> owner(std::size_t slot) const;

  // Fills `out`, learning whatever that takes.
  void expand(StateView state, Successors& out);

  // The same for any thread: it learns nothing, and is false if it would have to.
  bool try_expand(StateView state, Successors& out) const;

  // Calls `assign(slot, value)` for what `step` changes, at most once for each slot.
  template <class Assign>
  void for_each_change(StateView state, const Successors& from, const Edge& step,
                       const Assign& assign) const {
    for (const Write& write : step.writes) assign(write.cell, write.value);
    bool restarts_itself = false;
    for (const ProcessId victim : step.restarts) {
      assign(slot(victim), kRoot);
      restarts_itself |= victim == step.process;
    }
    if (!restarts_itself) assign(slot(step.process), step.to);
    if (!max_preemptions_) return;
    assign(width_ - 2, static_cast<Code>(index(step.process) + 1));
    if (from.running && from.running != step.process) assign(width_ - 1, state[width_ - 1] + 1);
  }

  // Takes `step`, which must be among the successors `from` of `state`.
  void apply(State& state, const Successors& from, const Edge& step) const;

  // Takes the step that `move` names, as Subject::step() would. Null if there is none.
  const Edge* take(State& state, const Move& move);

  // Whether failure() needs asking. For any thread.
  [[nodiscard]] bool is_suspect(const Successors& successors) const;

  // A failed check or a deadlock in `state`.
  std::optional<Fault> failure_at_rest(StateView state, const Successors& successors);

  // That, or else a failing step.
  std::optional<Fault> failure(StateView state, const Successors& successors);

  // Whether any continuation, however many preemptions it takes, releases or restarts a blocked
  // process. One that ends in another violation gets the benefit of the doubt.
  bool can_go_on(StateView state, ProcessId id);

 private:
  bool try_checks(StateView state, Successors& out) const;
  bool add_steps(StateView state, ProcessId id, Successors& out) const;
  [[nodiscard]] std::optional<ProcessId> last_to_run(StateView state) const;

  Automata& automata_;
  Budget& budget_;
  std::optional<unsigned> max_preemptions_;
  std::size_t cell_count_;
  std::size_t width_;
  bool forbids_deadlock_;
  std::vector<std::unordered_set<Hash>> released_later_;  // by process: where it is not stuck
};

// Stands in for a Subject in follow_schedule(), and runs no process's code twice.
struct AutomataRun {
  void step(const Move& move) {
    if (const Edge* edge = space.take(state, move)) path.push_back(edge);
  }
  [[nodiscard]] const Violation* violation() const {
    return path.empty() || !path.back()->violation ? nullptr : &*path.back()->violation;
  }

  StateSpace& space;
  State state;
  Path path{};
};

Schedule schedule_of(const Path& path);

}  // namespace walsim::sim
