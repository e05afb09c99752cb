#include "cli/explore/session.hpp"

#include <algorithm>

#include "sim/run/follow.hpp"

namespace walsim::cli {
namespace {

using sim::ProcessId;
using sim::Readiness;

// Keeps a spinning process from starving the rest.
constexpr std::size_t kLongestTurn = 200;

}  // namespace

struct Session::Live {
  struct Questions final : sim::Observer {
    using Observer::Observer;
    void before_step(ProcessId /*id*/) override { counts.clear(); }
    void answered(std::string_view /*question*/, std::uint32_t count,
                  std::uint32_t /*answer*/) override {
      counts.push_back(count);
    }
    std::vector<std::uint32_t> counts;
  };

  explicit Live(const sim::SubjectMaker& make) : subject(make()) {
    subject->keep_moves();
    subject->start();
  }

  std::unique_ptr<sim::Subject> subject;
  sim::Recorder recorder{*subject};
  Questions questions{*subject};
};

Session::Session(Scenario scenario, std::optional<sim::Trace> route)
    : scenario_(std::move(scenario)) {
  if (route) set_route(std::move(*route));
  start_over({});
}

Session::~Session() = default;

sim::Subject& Session::run() const { return *live_->subject; }

const std::vector<sim::TraceStep>& Session::steps() const { return live_->recorder.recorded(); }

const std::vector<std::uint32_t>& Session::alternatives() const { return live_->questions.counts; }

std::vector<std::string> Session::stack(ProcessId process) const {
  return run().pending(process) ? run().describe(process).stack : std::vector<std::string>();
}

sim::SubjectMaker Session::subjects() const { return scenario_.experiment.subjects(); }

sim::Trace Session::trace() const {
  sim::Trace trace = failed_ ? *failed_ : live_->recorder.trace();
  sim::label(trace, scenario_.name, scenario_.experiment);
  return trace;
}

void Session::follow(Scenario scenario, sim::Trace route) {
  scenario_ = std::move(scenario);
  set_route(std::move(route));
  start_over(moves_);
}

void Session::set_route(sim::Trace route) {
  sim::label(route, scenario_.name, scenario_.experiment);
  route_moves_ = sim::schedule_of(route);
  route_steps_.assign(route.processes.size(), {});
  for (std::size_t i = 0; i < route_moves_.size(); ++i) {
    route_steps_[index(route_moves_[i].process)].push_back(i);
  }
  route_ = std::move(route);
}

std::optional<std::size_t> Session::next_on_route(ProcessId process) const {
  if (index(process) >= route_steps_.size()) return std::nullopt;
  const std::vector<std::size_t>& own = route_steps_[index(process)];
  const std::size_t taken = taken_.contains(process) ? taken_.at(process) : 0;
  return taken < own.size() ? std::optional(own[taken]) : std::nullopt;
}

// Going round from the process that ran last, which comes last.
std::optional<ProcessId> Session::next_that_is(Readiness readiness) const {
  const std::size_t count = run().processes().size();
  const std::size_t first = moves_.empty() ? 0 : index(moves_.back().process) + 1;
  for (std::size_t i = first; i < first + count; ++i) {
    const auto id = static_cast<ProcessId>(i % count);
    if (run().readiness(id) == readiness) return id;
  }
  return std::nullopt;
}

std::optional<ProcessId> Session::next_in_turn(bool may_time_out) const {
  std::optional<std::size_t> earliest;
  for (const ProcessId id : run().processes()) {
    const auto step = next_on_route(id);
    if (!step || (earliest && earliest < step)) continue;
    const Readiness readiness = run().readiness(id);
    const bool timed_out_too = readiness == Readiness::timeout && route_->steps[*step].timeout;
    if (readiness == Readiness::ready || timed_out_too) earliest = step;
  }
  if (earliest) return route_moves_[*earliest].process;
  if (!moves_.empty() && turn_length_ < kLongestTurn &&
      run().readiness(moves_.back().process) == Readiness::ready) {
    return moves_.back().process;
  }
  if (const auto ready = next_that_is(Readiness::ready)) return ready;
  return may_time_out ? next_that_is(Readiness::timeout) : std::nullopt;
}

std::optional<ProcessId> Session::in_focus() const {
  if (!has_route_ahead() && !moves_.empty() &&
      run().readiness(moves_.back().process) == Readiness::ready) {
    return moves_.back().process;
  }
  return next_in_turn(true);
}

void Session::take(ProcessId process) {
  const auto step = next_on_route(process);
  const bool has_choices = step && !route_moves_[*step].choices.empty();
  const bool is_same =
      has_choices && sim::action(route_->steps[*step]) == sim::action(run().describe(process));
  take(is_same ? route_moves_[*step] : sim::Move{process});
}

void Session::take(const sim::Move& move) {
  advance(move);
  judge();
}

void Session::advance(const sim::Move& move) {
  const bool may_follow_route = has_route_ahead();
  const bool keeps_turn = !moves_.empty() && moves_.back().process == move.process;
  turn_length_ = keeps_turn ? turn_length_ + 1 : 1;
  run().step(move);
  ++taken_[move.process];
  moves_.push_back(run().moves().back());
  if (may_follow_route && moves_.back() == route_moves_[steps_on_route_]) ++steps_on_route_;
}

// One run cannot tell a loop, or a deadlock that no timer will end, so there the route is believed.
void Session::judge() {
  if (is_on_route() && route_->failure) {
    if (position() == route_moves_.size()) failed_ = route_;
    return;
  }
  sim::conclude(run(),
                next_that_is(Readiness::timeout) ? sim::Moment::rest : sim::Moment::deadlock);
  if (!run().violation()) return;
  failed_ = sim::record_witness(*subjects()(), {moves_});
  if (route_ && route_->failure) return;
  set_route(*failed_);
  steps_on_route_ = position();
}

void Session::start_over(const sim::Schedule& wanted) {
  const sim::Schedule moves(wanted.begin(), wanted.end());  // `wanted` may be moves_
  live_.reset();
  live_ = std::make_unique<Live>(subjects());
  moves_.clear();
  taken_.clear();
  failed_.reset();
  steps_on_route_ = 0;
  for (const sim::Move& move : moves) {
    if (!run().violation()) advance(move);
  }
  judge();
}

void Session::go_back_to(std::size_t position) {
  if (!is_on_route() && !(route_ && route_->failure)) set_route(trace());
  start_over({moves_.begin(), moves_.begin() + static_cast<std::ptrdiff_t>(position)});
}

void Session::go_to_on_route(std::size_t position) {
  start_over({route_moves_.begin(), route_moves_.begin() + static_cast<std::ptrdiff_t>(position)});
}

}  // namespace walsim::cli
