#include "sim/search/explicit/state_space.hpp"

#include <algorithm>

#include "sim/search/explicit/traversal.hpp"

namespace walsim::sim {

Hash fingerprint(StateView state) {
  Hash sum = 0;
  for (std::size_t slot = 0; slot < state.size(); ++slot) sum += slot_hash(slot, state[slot]);
  return sum;
}

Schedule schedule_of(const Path& path) {
  Schedule schedule;
  for (const Edge* edge : path) schedule.push_back(edge->move());
  return schedule;
}

StateSpace::StateSpace(Automata& automata, Budget& budget, std::optional<unsigned> max_preemptions)
    : automata_(automata),
      budget_(budget),
      max_preemptions_(max_preemptions),
      cell_count_(automata.cell_count()),
      width_(cell_count_ + automata.process_count() + (max_preemptions ? 2 : 0)),
      forbids_deadlock_(!automata.system().deadlock_property().empty()),
      released_later_(automata.process_count()) {}

std::optional<ProcessId> StateSpace::owner(std::size_t slot) const {
  if (slot < cell_count_) return automata_.system().cells()[slot]->owner();
  return static_cast<ProcessId>(slot - cell_count_);
}

[[gnu::flatten]] bool StateSpace::try_expand(StateView state, Successors& out) const {
  out.steps.clear();
  out.blocked.clear();
  out.at_rest = true;
  out.failed_check = nullptr;
  out.running.reset();
  const std::optional<ProcessId> last = last_to_run(state);
  if (last) {
    // It is a preemption to leave a process that is ready.
    if (!add_steps(state, *last, out)) return false;
    if (!out.at_rest) out.running = last;
    if (out.running && state[width_ - 1] >= max_preemptions_) return true;
  }
  for (const ProcessId id : automata_.system().processes()) {
    if (id != last && !add_steps(state, id, out)) return false;
  }
  return !out.at_rest || try_checks(state, out);
}

bool StateSpace::add_steps(StateView state, ProcessId id, Successors& out) const {
  const auto value_of = [&](std::uint32_t cell) { return state[cell]; };
  const Node& node = automata_.node(id, state[slot(id)]);
  return follow(node.step, value_of, [&](const Edge& edge) {
    if (edge.how == Readiness::ready) out.at_rest = false;
    if (edge.moves()) {
      out.steps.push_back(&edge);
    } else if (!node.idle) {
      out.blocked.push_back(id);
    }
  });
}

// Known only under a bound on preemptions.
std::optional<ProcessId> StateSpace::last_to_run(StateView state) const {
  if (!max_preemptions_ || state[width_ - 2] == 0) return std::nullopt;
  return ProcessId{state[width_ - 2] - 1};
}

bool StateSpace::try_checks(StateView state, Successors& out) const {
  const auto value_of = [&](std::uint32_t cell) { return state[cell]; };
  const auto note = [&](const Edge& edge) {
    if (edge.violation && out.failed_check == nullptr) out.failed_check = &edge;
  };
  const auto processes = automata_.system().processes();
  return std::all_of(processes.begin(), processes.end(), [&](ProcessId id) {
    const Node& node = automata_.node(id, state[slot(id)]);
    return !node.has_check || follow(node.check, value_of, note);
  });
}

// It learns no step that a bound on preemptions rules out, since that might reach a goal.
void StateSpace::expand(StateView state, Successors& out) {
  if (try_expand(state, out)) return;
  budget_.check();
  const auto value_of = [&](std::uint32_t cell) { return state[cell]; };
  if (const std::optional<ProcessId> last = last_to_run(state)) {
    automata_.learn(*last, state[slot(*last)], Question::step, value_of);
    if (try_expand(state, out)) return;
  }
  const auto processes = automata_.system().processes();
  for (const ProcessId id : processes) {
    automata_.learn(id, state[slot(id)], Question::step, value_of);
  }
  if (try_expand(state, out)) return;
  for (const ProcessId id : processes) {
    if (!automata_.node(id, state[slot(id)]).has_check) continue;
    automata_.learn(id, state[slot(id)], Question::check_at_rest, value_of);
  }
  try_expand(state, out);
}

void StateSpace::apply(State& state, const Successors& from, const Edge& step) const {
  for_each_change(state, from, step, [&](std::size_t slot, Code value) { state[slot] = value; });
}

const Edge* StateSpace::take(State& state, const Move& move) {
  const auto value_of = [&](std::uint32_t cell) { return state[cell]; };
  const Edge& edge = automata_.edge_for(move.process, state[slot(move.process)], Question::step,
                                        value_of, move.choices);
  if (!edge.moves()) return nullptr;
  apply(state, {}, edge);
  return &edge;
}

bool StateSpace::is_suspect(const Successors& successors) const {
  if (successors.failed_check != nullptr) return true;
  if (successors.at_rest && forbids_deadlock_ && !successors.blocked.empty()) return true;
  return std::any_of(successors.steps.begin(), successors.steps.end(),
                     [](const Edge* step) { return step->violation.has_value(); });
}

std::optional<Fault> StateSpace::failure_at_rest(StateView state, const Successors& successors) {
  if (const Edge* check = successors.failed_check; check != nullptr && check->violation) {
    return Fault{check->violation->property};
  }
  if (!successors.at_rest || !forbids_deadlock_) return std::nullopt;
  for (const ProcessId id : successors.blocked) {
    if (!can_go_on(state, id)) return Fault{automata_.system().deadlock_property()};
  }
  return std::nullopt;
}

std::optional<Fault> StateSpace::failure(StateView state, const Successors& successors) {
  if (auto found = failure_at_rest(state, successors)) return found;
  for (const Edge* step : successors.steps) {
    if (step->violation) return Fault{step->violation->property, step};
  }
  return std::nullopt;
}

bool StateSpace::can_go_on(StateView state, ProcessId id) {
  StateSpace unbounded(automata_, budget_);
  std::unordered_set<Hash>& released = released_later_[index(id)];
  State start(state.begin(), state.begin() + std::ssize(unbounded.initial()));
  if (released.contains(fingerprint(start))) return true;
  const auto restarts = [&](const Edge* step) {
    return std::ranges::count(step->restarts, id) > 0;
  };
  // A crash out of the blue may never come, so it is no way out.
  const auto is_mishap = [&](const Edge* step) {
    return step->how == Readiness::timeout && restarts(step);
  };
  const auto releases = [&](const Edge* step) {
    return step->process == id || step->violation || (restarts(step) && !is_mishap(step));
  };
  Traversal walk(unbounded, budget_, start, Traversal::Paths::kept);
  while (walk.next()) {
    const std::vector<const Edge*>& steps = walk.successors().steps;
    if (released.contains(fingerprint(walk.state())) || std::ranges::any_of(steps, releases)) {
      released.insert(fingerprint(start));
      for (const Edge* step : walk.path()) {
        unbounded.apply(start, {}, *step);
        released.insert(fingerprint(start));
      }
      return true;
    }
    for (std::size_t nth = 0; nth < steps.size(); ++nth) {
      if (!is_mishap(steps[nth])) walk.reach(nth);
    }
  }
  return false;
}

}  // namespace walsim::sim
