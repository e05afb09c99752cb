#include "sim/trace/replay.hpp"

#include <fmt/core.h>

#include <map>

#include "sim/process/execution.hpp"
#include "sim/run/fair.hpp"
#include "sim/run/follow.hpp"
#include "sim/trace/recorder.hpp"

namespace walsim::sim {
namespace {

// How many steps in a row a changed process may add or leave out, and still be followed.
constexpr std::size_t kLongestDetour = 8;
constexpr std::uint64_t kMostStepsToFinish = 200'000;

class Follower {
 public:
  Follower(Subject& run, const Trace& saved) : run_(run), saved_(saved), recorder_(run) {}

  std::optional<Divergence> take_steps(Fidelity fidelity) {
    follow([&](std::size_t at, Move& move) {
      if (!meets_obstacle(at)) return true;
      if (fidelity == Fidelity::loose && !catch_up(at)) move.process = kNobody;
      return fidelity == Fidelity::loose;
    });
    return divergence_;
  }

  Replay exactly() {
    take_steps(Fidelity::exact);
    if (run_.violation() && run_.steps() < saved_.steps.size()) {
      divergence_ = {run_.steps() - 1, run_.violation()->property + " is violated here already"};
    }
    if (!divergence_ && saved_.failure) {
      if (auto reason = other_ending()) divergence_ = {saved_.steps.size(), std::move(*reason)};
    }
    return {recorder_.finish(), divergence_};
  }

  Replay loosely() {
    take_steps(Fidelity::loose);
    if (is_loop()) conclude(run_, Moment::loop);
    let_violator_go_on();
    const Ending ending = finish_fairly(run_, kMostStepsToFinish);
    return {recorder_.finish(), divergence_, ending == Ending::out_of_steps};
  }

 private:
  [[nodiscard]] bool is_loop() const {
    return saved_.failure && saved_.failure->moment == Moment::loop;
  }

  // Processes go by their names, which a step may add to.
  ProcessId named(const std::string& name) {
    for (; listed_ < run_.processes().size(); ++listed_) {
      ids_.emplace(run_.name(ProcessId{listed_}), ProcessId{listed_});
    }
    const auto found = ids_.find(name);
    return found != ids_.end() ? found->second : kNobody;
  }

  void follow(Steer steer) {
    Witness witness{Schedule(saved_.steps.size())};
    if (is_loop()) witness.loop_start = saved_.failure->loop_start;
    follow_witness(run_, witness, [&](std::size_t at, Move& move) {
      move.process = named(saved_.steps[at].process);
      for (const Choice& choice : saved_.steps[at].choices) move.choices.push_back(choice.answer);
      return steer(at, move);
    });
  }

  [[nodiscard]] bool can_go_on(ProcessId id) const {
    return id != kNobody && !run_.violation() && run_.readiness(id) == Readiness::ready;
  }

  // A failure that has only moved a little shows before the other processes blur it.
  void let_violator_go_on() {
    const ProcessId id = saved_.failure ? named(saved_.failure->process) : kNobody;
    for (std::size_t taken = 0; taken < kLongestDetour && can_go_on(id); ++taken) run_.step(id);
  }

  bool meets_obstacle(std::size_t at) {
    const std::optional<std::string> reason = obstacle(saved_.steps[at]);
    if (reason && !divergence_) divergence_ = {at, *reason};
    return reason.has_value();
  }

  // Why `wanted` cannot be the next step.
  std::optional<std::string> obstacle(const TraceStep& wanted) {
    const ProcessId id = named(wanted.process);
    if (id == kNobody) return fmt::format("there is no process \"{}\"", wanted.process);
    const auto but = [&](const std::string& what) {
      return fmt::format("{} was to do \"{}\", but {}", wanted.process, action(wanted), what);
    };
    const Readiness readiness = run_.readiness(id);
    if (readiness == Readiness::finished) return but("it has finished");
    const TraceStep next = run_.describe(id);
    if (!is_same_action(next, wanted)) return but(fmt::format("it does \"{}\"", action(next)));
    if (wanted.timeout && readiness == Readiness::ready) return but("it needs no timeout");
    const Readiness expected = wanted.timeout ? Readiness::timeout : Readiness::ready;
    if (readiness != expected) return but("it has to wait");
    return std::nullopt;
  }

  static bool is_same_action(const TraceStep& a, const TraceStep& b) {
    return a.operation == b.operation && a.target == b.target;
  }

  // Lets the process take steps that the trace lacks. True if saved step `at` can then be taken.
  bool catch_up(std::size_t at) {
    const TraceStep& wanted = saved_.steps[at];
    const ProcessId id = named(wanted.process);
    for (std::size_t added = 0; added < kLongestDetour && can_go_on(id); ++added) {
      const TraceStep next = run_.describe(id);
      if (is_same_action(next, wanted)) return true;
      if (comes_soon(next, at + 1)) break;
      run_.step(id);
    }
    return false;
  }

  [[nodiscard]] bool comes_soon(const TraceStep& next, std::size_t from) const {
    std::size_t passed = 0;
    for (std::size_t i = from; i < saved_.steps.size() && passed < kLongestDetour; ++i) {
      if (saved_.steps[i].process != next.process) continue;
      if (is_same_action(saved_.steps[i], next)) return true;
      ++passed;
    }
    return false;
  }

  // How the end of the run differs from the saved failure.
  std::optional<std::string> other_ending() {
    if (!is_loop()) {
      conclude(run_, saved_.failure->moment);
    } else if (run_.violation() || !run_.close_loop()) {
      return "the loop does not come back to where it began";
    }
    const std::string& property = saved_.failure->violation.property;
    const std::optional<Violation>& found = run_.violation();
    if (found && found->property == property) return std::nullopt;
    if (is_loop()) return "repeating the loop does not violate " + property;
    return found ? fmt::format("{} is violated instead of {}", found->property, property)
                 : fmt::format("{} is not violated", property);
  }

  Subject& run_;
  const Trace& saved_;
  Recorder recorder_;
  std::map<std::string, ProcessId> ids_;
  std::uint32_t listed_ = 0;
  std::optional<Divergence> divergence_;  // the first
};

}  // namespace

Replay replay_on(Subject& subject, const Trace& saved, Fidelity fidelity) {
  Follower follower(subject, saved);
  return fidelity == Fidelity::exact ? follower.exactly() : follower.loosely();
}

std::optional<Divergence> replay_until(Subject& subject, Trace saved, std::size_t steps,
                                       Fidelity fidelity) {
  saved.steps.resize(steps);
  return Follower(subject, saved).take_steps(fidelity);
}

Replay replay_exactly(const Builder& build, const Trace& saved) {
  return replay_on(*executions_of(build)(), saved, Fidelity::exact);
}

Replay replay_loosely(const Builder& build, const Trace& saved) {
  return replay_on(*executions_of(build)(), saved, Fidelity::loose);
}

}  // namespace walsim::sim
