#include "sim/search/liveness/direct.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "sim/base/errors.hpp"
#include "sim/base/limits.hpp"
#include "sim/run/judge.hpp"
#include "sim/trace/recorder.hpp"

namespace walsim::sim {
namespace {

// Checking a loop means running from the start again.
constexpr int kMostLoopsChecked = 16;

// Stops at a violation. Otherwise returns what the loop violates, if there is one.
std::optional<Breach> follow(Execution& run, const Witness& witness) {
  run.keeps_keys = witness.loop_start.has_value();
  run.start();
  std::optional<LoopWatch> loop;
  for (std::size_t i = 0; i < witness.schedule.size() && !run.violation(); ++i) {
    if (i == witness.loop_start) loop.emplace(run);
    if (loop) loop->before_step(witness.schedule[i].process);
    run.step(witness.schedule[i]);
  }
  if (run.violation()) return std::nullopt;
  if (loop) return loop->breach();
  if (run.at_rest()) run.check_at_rest();
  return std::nullopt;
}

std::vector<ProcessId> ready_processes(const Execution& run) {
  std::vector<ProcessId> ready;
  for (const ProcessId id : run.system().processes()) {
    if (run.readiness(id) == Readiness::ready) ready.push_back(id);
  }
  return ready;
}

}  // namespace

std::optional<Violation> confirm_witness(const Builder& build, Witness& witness) {
  System system;
  build(system);
  Execution run(system);
  if (const auto breach = follow(run, witness)) return breach->violation;
  if (run.violation()) {
    witness.schedule.resize(run.steps());
    witness.loop_start.reset();
  }
  return run.violation();
}

Trace record_witness(const Builder& build, const Witness& witness, std::size_t detailed) {
  if (!witness.loop_start) return record(build, witness.schedule, detailed);
  System system;
  build(system);
  Recorder recorder(system);
  recorder.expect_steps(witness.schedule.size(), detailed);
  const std::optional<Breach> breach = follow(recorder, witness);
  Trace trace = recorder.finish();
  if (breach) {
    trace.failure = {.violation = breach->violation,
                     .process = system.name(breach->process),
                     .moment = Failure::Moment::loop,
                     .loop_start = *witness.loop_start};
  }
  return trace;
}

Attainment confirm_worst_case(const Builder& build, const WorstCase& worst) {
  System system;
  build(system);
  Execution run(system);
  run.start();
  std::map<std::pair<const Obligation*, std::uint64_t>, Attainment> tickets;
  for (std::size_t i = 0; i < worst.schedule.size(); ++i) {
    for (const Debt& debt : run.judge()->debts()) {
      const Obligation& obligation = *debt.obligation;
      if (obligation.property != worst.property) continue;
      Attainment& so_far = tickets[{&obligation, debt.since}];
      if (debt.counts(worst.schedule[i].process)) so_far.counted.push_back(i);
      if (!so_far.what.empty()) continue;
      so_far.what = system.name(obligation.debtor) + " to " + obligation.deed(debt.ticket);
      so_far.first_step = debt.since - 1;
    }
    run.step(worst.schedule[i]);
  }
  Attainment longest;
  for (const auto& [ticket, attainment] : tickets) {
    if (attainment.counted.size() > longest.counted.size()) longest = attainment;
  }
  if (longest.counted.size() != worst.steps) {
    throw ModelError(
        fmt::format("the worst case of {} has {} steps on the automata, but {} when "
                    "the real processes run it",
                    worst.property, worst.steps, longest.counted.size()));
  }
  return longest;
}

std::optional<Witness> stumble_on_loop(const Builder& build, const Schedule& prefix, Random& random,
                                       std::size_t most_steps) {
  System system;
  build(system);
  Execution run(system);
  run.keeps_keys = true;
  run.start();
  if (run.judge() == nullptr) return std::nullopt;
  Schedule schedule = prefix;
  for (const Move& move : prefix) run.step(move);

  // A loop is measured from a state's first visit, so later ones give more processes their turn.
  std::unordered_map<Hash, std::size_t> first_visits;
  std::size_t longest_checked = 0;
  for (int checked = 0; checked < kMostLoopsChecked && !run.violation();) {
    check_limits();
    const std::size_t start = first_visits.emplace(state_hash(run), schedule.size()).first->second;
    if (schedule.size() - start > 2 * longest_checked) {
      Witness witness{schedule, start};
      if (confirm_witness(build, witness)) return witness;
      longest_checked = schedule.size() - start;
      ++checked;
    }
    const std::vector<ProcessId> ready = ready_processes(run);
    if (ready.empty() || schedule.size() == prefix.size() + most_steps) break;
    schedule.push_back({ready[random.below(ready.size())]});
    run.step(schedule.back());
  }
  return std::nullopt;
}

}  // namespace walsim::sim
