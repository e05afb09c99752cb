// One run that the user steers, and the trace that it may be following.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "cli/input/scenario.hpp"
#include "sim/trace/recorder.hpp"

namespace walsim::cli {

// To go back is to run again from the start, which ends any reference into run() or steps().
class Session {
 public:
  // `route` must be a run of this very scenario.
  Session(Scenario scenario, std::optional<sim::Trace> route);
  ~Session();

  [[nodiscard]] const Scenario& scenario() const { return scenario_; }
  [[nodiscard]] sim::Subject& run() const;
  [[nodiscard]] const std::vector<sim::TraceStep>& steps() const;
  [[nodiscard]] const sim::Schedule& moves() const { return moves_; }
  [[nodiscard]] std::size_t position() const { return moves_.size(); }

  // How many answers each question of the last step had.
  [[nodiscard]] const std::vector<std::uint32_t>& alternatives() const;

  // The calls in progress, outermost first.
  [[nodiscard]] std::vector<std::string> stack(sim::ProcessId process) const;

  // Whether the run has ended in a violation. Then it takes no more steps.
  [[nodiscard]] bool has_failed() const { return failed_.has_value(); }

  // The run so far, ready to be saved.
  [[nodiscard]] sim::Trace trace() const;

  // The route is the trace that was loaded or found. Unless that one fails, a run that fails or is
  // taken back becomes the route, so that it can be gone through again.
  [[nodiscard]] const std::optional<sim::Trace>& route() const { return route_; }
  [[nodiscard]] bool is_on_route() const { return route_ && steps_on_route_ == position(); }
  [[nodiscard]] std::size_t steps_on_route() const { return steps_on_route_; }

  // Makes `route` the one to follow, and stays where it is. The properties may have changed.
  void follow(Scenario scenario, sim::Trace route);

  // Who would go next: each process has its turns in the route's order for as long as it can, and
  // after that all take turns. Nobody, if only a timer can go on and `may_time_out` is not set.
  [[nodiscard]] std::optional<sim::ProcessId> next_in_turn(bool may_time_out) const;

  // Whose step `step` takes: the route's next, or else the process that ran last.
  [[nodiscard]] std::optional<sim::ProcessId> in_focus() const;

  // The process must be able to. It makes the route's choices if this is the route's step.
  void take(sim::ProcessId process);
  void take(const sim::Move& move);

  void go_back_to(std::size_t position);
  void go_to_on_route(std::size_t position);
  void return_to(const sim::Schedule& earlier_run) { start_over(earlier_run); }

 private:
  struct Live;

  [[nodiscard]] sim::SubjectMaker subjects() const;
  void set_route(sim::Trace route);
  void start_over(const sim::Schedule& wanted);
  void advance(const sim::Move& move);
  void judge();
  [[nodiscard]] bool has_route_ahead() const {
    return is_on_route() && position() < route_moves_.size();
  }
  [[nodiscard]] std::optional<std::size_t> next_on_route(sim::ProcessId process) const;
  [[nodiscard]] std::optional<sim::ProcessId> next_that_is(sim::Readiness readiness) const;

  Scenario scenario_;
  std::unique_ptr<Live> live_;
  sim::Schedule moves_;
  std::map<sim::ProcessId, std::size_t> taken_;  // steps
  std::size_t turn_length_ = 0;
  std::optional<sim::Trace> failed_;

  std::optional<sim::Trace> route_;
  sim::Schedule route_moves_;
  std::vector<std::vector<std::size_t>> route_steps_;  // by process
  std::size_t steps_on_route_ = 0;
};

}  // namespace walsim::cli
