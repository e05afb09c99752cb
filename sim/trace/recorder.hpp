// Direct execution that writes down all that happens.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/config/experiment.hpp"
#include "sim/process/execution.hpp"
#include "sim/trace/trace.hpp"

namespace walsim::sim {

class Recorder : public Execution {
 public:
  explicit Recorder(System& system);

  // Before start(): of so many steps, all but the last `detailed` get only what a replay needs,
  // which takes a fraction of the time and memory.
  void expect_steps(std::size_t count, std::size_t detailed);

  [[nodiscard]] const std::vector<TraceStep>& recorded() const { return recorded_; }

  // The step that a process would take next, with its guard's reads and its timer. The process must
  // not have finished.
  [[nodiscard]] TraceStep upcoming(ProcessId id);

  // The run so far. It names no scenario, model, settings or properties: see label().
  [[nodiscard]] Trace trace();

  // The same, for a run that is over: a process that has failed is let go on for a few steps, to
  // learn which error it raises. In a deadlock the sleepers are, to learn where they get stuck.
  [[nodiscard]] Trace finish();

  void will_read(CellBase& cell) override;
  void will_write(CellBase& cell) override;
  void private_read(const PrivateBase& variable) override;
  void private_written(const PrivateBase& variable) override;
  void narrate(std::string_view kind, const std::string& text) override;
  std::uint32_t choose(std::string_view question, std::uint32_t count) override;
  void fail(Violation violation) override;
  void restart(ProcessId id) override;

 protected:
  void before_step(ProcessId id, Readiness how) override;
  void after_step(ProcessId id) override;

 private:
  struct PendingWrite {
    const CellBase* cell;
    std::size_t effect;
    Hash before;
  };
  struct Value {
    std::string text;
    Hash hash = 0;
  };

  std::vector<Effect>* effects_in_progress();
  void add_read(Effect::Kind kind, std::string name, std::string value);
  [[nodiscard]] Trace without_steps();
  [[nodiscard]] Failure failure();
  [[nodiscard]] std::string error_ahead();
  void complete_deadlock(Failure& failure);

  std::vector<std::pair<std::string, std::string>> first_values_;
  std::vector<TraceStep> recorded_;
  std::size_t bare_steps_ = 0;
  std::optional<ProcessId> stepping_;
  std::vector<Effect>* guard_reads_ = nullptr;
  std::vector<PendingWrite> writes_;  // their values are known only once the step is over
  std::map<const PrivateBase*, Value> private_values_;
  std::map<ProcessId, std::vector<Effect>> preludes_;   // before a process's first step
  std::map<ProcessId, std::vector<Effect>> checks_;     // at rest, since the last step
  Failure::Moment moment_ = Failure::Moment::deadlock;  // the only failure that skips fail()
};

// Writes into a trace what is needed to build its system again, and reads that back. A setting that
// the trace does not name takes its default. Throws InputError for a name that is unknown.
void label(Trace& trace, std::string scenario, const Experiment& experiment);
Experiment experiment_of(const Trace& trace);

// Runs a schedule up to its first violation. If it ends at rest without one, the checks for that
// moment are made, so it must not end in a deadlock that a timer would resolve.
Trace record(const Builder& build, const Schedule& schedule, std::size_t detailed = SIZE_MAX);

// The moves that make a trace, for the system that it was recorded on.
Schedule schedule_of(const Trace& trace);

}  // namespace walsim::sim
