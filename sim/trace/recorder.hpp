// Writing down all that happens in a run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/config/experiment.hpp"
#include "sim/trace/trace.hpp"

namespace walsim::sim {

// Turns the steps of a subject, which must outlive it, into a Trace.
class Recorder final : Observer {
 public:
  // Before the subject starts. Of `steps` steps, all but the last `detailed` get only what a replay
  // needs, which takes a fraction of the time and memory.
  explicit Recorder(Subject& subject, std::size_t steps = 0, std::size_t detailed = SIZE_MAX);

  [[nodiscard]] const std::vector<TraceStep>& recorded() const { return recorded_; }

  // The run so far. It names no scenario, model, settings or properties: see label().
  [[nodiscard]] Trace trace() const { return trace_of(recorded_); }

  // The same, for a run that is over: a process that has failed is let go on for a few steps, to
  // learn which error it raises. In a deadlock the sleepers are, to learn where they get stuck.
  [[nodiscard]] Trace finish();

 private:
  void before_step(ProcessId id) override;
  void answered(std::string_view question, std::uint32_t count, std::uint32_t answer) override;
  void after_step(ProcessId id) override;

  [[nodiscard]] Trace trace_of(std::vector<TraceStep> steps) const;
  [[nodiscard]] std::string error_ahead();
  void complete_deadlock(Failure& failure);

  Values first_values_;
  Structures first_data_;
  std::map<std::string, std::map<std::string, Structure>> variables_;  // as last told, by process
  std::vector<TraceStep> recorded_;
  std::size_t bare_steps_;
  ProcessId last_ = kNobody;
};

// Writes into a trace what is needed to build its system again, and reads that back. A setting that
// the trace does not name takes its default. Throws InputError for a name that is unknown.
void label(Trace& trace, std::string scenario, const Experiment& experiment);
Experiment experiment_of(const Trace& trace);

// Runs a witness up to its first violation, which may be that its loop closes and does harm. If it
// ends at rest without one, the checks for that moment are made, so it must not end in a deadlock
// that a timer would resolve.
Trace record_witness(Subject& subject, const Witness& witness, std::size_t detailed = SIZE_MAX);
Trace record_witness(const Builder& build, const Witness& witness, std::size_t detailed = SIZE_MAX);

inline Trace record(const Builder& build, Schedule schedule, std::size_t detailed = SIZE_MAX) {
  return record_witness(build, {std::move(schedule)}, detailed);
}

// The moves that make a trace, for the system that it was recorded on.
Schedule schedule_of(const Trace& trace);

}  // namespace walsim::sim
