#include "sim/trace/replay.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <set>

#include "sim/process/execution.hpp"
#include "sim/run/fair.hpp"
#include "sim/run/follow.hpp"
#include "sim/trace/align.hpp"
#include "sim/trace/recorder.hpp"

namespace walsim::sim {
namespace {

// How many steps in a row a changed process may add or leave out, and still be followed.
constexpr std::size_t kLongestDetour = 8;
constexpr std::uint64_t kMostStepsToFinish = 200'000;

// How far an adapted replay looks ahead in one process, in the order in which it tries them.
constexpr std::array<std::size_t, 5> kHorizons{48, 24, 12, 6, 3};

// Lets a follower try steps out on a subject of its own.
struct Foresight {
  const SubjectMaker* make = nullptr;
  std::size_t horizon = 0;
};

// Makes a saved trace's moves on a subject, and records what happens. It serves one replay.
class Follower {
 public:
  Follower(Subject& run, const Trace& saved, Foresight foresight = {})
      : run_(run), saved_(saved), foresight_(foresight), recorder_(run) {}

  std::optional<Divergence> take_steps(Fidelity fidelity) {
    follow([&](std::size_t at, Move& move) {
      if (meets_obstacle(at)) {
        if (fidelity == Fidelity::exact) return false;
        if (!(foresight_.make != nullptr ? align(at) : catch_up(at))) move.process = kNobody;
      }
      if (foresight_.make != nullptr) moves_.push_back(move);
      return true;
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

  // The same, by lining up what the process did next with what it would do alone from here.
  bool align(std::size_t at) {
    const ProcessId id = named(saved_.steps[at].process);
    if (id == kNobody) return false;
    unblock(id);
    std::vector<std::string> before;
    for (std::size_t i = at; i < saved_.steps.size() && before.size() < foresight_.horizon; ++i) {
      if (saved_.steps[i].process == saved_.steps[at].process) {
        before.push_back(action(saved_.steps[i]));
      }
    }
    const std::optional<std::size_t> added = counterpart_of_first(before, actions_alone(id));
    for (std::size_t i = 0; i < added.value_or(0) && !run_.violation(); ++i) add_step(id);
    if (run_.violation()) return false;

    const Readiness readiness = run_.readiness(id);
    const bool goes_on = readiness == Readiness::ready ||
                         (readiness == Readiness::timeout && saved_.steps[at].timeout.has_value());
    if (!goes_on) lagging_.insert(id);
    return added && goes_on;
  }

  void add_step(ProcessId id) { run_.step(moves_.emplace_back(Move{id})); }

  // What it waits for may be a step that another process had to leave out, and can take by now.
  void unblock(ProcessId id) {
    const auto is_blocked = [&] { return run_.readiness(id) == Readiness::blocked; };
    for (const ProcessId other : lagging_) {
      for (std::size_t i = 0; i < foresight_.horizon && is_blocked() && can_go_on(other); ++i) {
        add_step(other);
      }
    }
  }

  // The last may be one that it has to wait for.
  [[nodiscard]] std::vector<std::string> actions_alone(ProcessId id) const {
    const std::unique_ptr<Subject> trial = (*foresight_.make)();
    follow_witness(*trial, {moves_});
    std::vector<std::string> actions;
    while (actions.size() < kHorizons.front() && trial->readiness(id) != Readiness::finished) {
      actions.push_back(action(trial->describe(id)));
      if (trial->violation() || trial->readiness(id) == Readiness::blocked) break;
      trial->step(id);
    }
    return actions;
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
  Foresight foresight_;
  Schedule moves_;  // so far, if there is foresight
  std::set<ProcessId> lagging_;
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

std::optional<Trace> adapt_schedule(const SubjectMaker& make, const Trace& saved) {
  const auto property_of = [](const Trace& trace) {
    return trace.failure ? trace.failure->violation.property : "";
  };
  const auto attempt = [&](Foresight foresight) -> std::optional<Trace> {
    const std::unique_ptr<Subject> run = make();
    Replay replay = Follower(*run, saved, foresight).loosely();
    if (replay.out_of_steps || property_of(replay.trace) != property_of(saved)) return std::nullopt;
    return std::move(replay.trace);
  };
  for (const std::size_t horizon : kHorizons) {
    if (std::optional<Trace> adapted = attempt({&make, horizon})) return adapted;
  }
  return attempt({});
}

Replay replay_exactly(const Builder& build, const Trace& saved) {
  Execution run(build);
  return replay_on(run, saved, Fidelity::exact);
}

Replay replay_loosely(const Builder& build, const Trace& saved) {
  Execution run(build);
  return replay_on(run, saved, Fidelity::loose);
}

}  // namespace walsim::sim
