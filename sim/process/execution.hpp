// Direct execution: the real code of every process, with the caller picking who goes next.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/process/process.hpp"
#include "sim/process/system.hpp"
#include "sim/run/schedule.hpp"

namespace walsim::sim {

class Judge;
struct Breach;

// A subclass can watch every access (a trace recorder), answer choices or keep a clock. Between
// steps, it throws OutOfBudget once the run has met a limit.
class Execution : public Host {
 public:
  // `system` must be as it was built. Call start() before anything else.
  explicit Execution(System& system);
  ~Execution() override;

  // Runs every process up to its first step.
  void start();

  [[nodiscard]] System& system() const { return system_; }
  [[nodiscard]] Process& process(ProcessId id) const { return *processes_[index(id)]; }
  [[nodiscard]] Readiness readiness(ProcessId id) const { return process(id).readiness(); }

  // Takes one step, unless the process is blocked or finished. Returns which of these it was.
  Readiness step(ProcessId id, std::span<const std::uint32_t> choices = {}) {
    const Readiness how = readiness(id);
    if (how != Readiness::ready && how != Readiness::timeout) return how;
    mind_limits();
    choices_ = choices;
    begin_step(id, how);
    process(id).advance(how);
    end_step(id);
    return how;
  }
  Readiness step(const Move& move) { return step(move.process, move.choices); }

  // Asks to find a waiting process in woken() once a cell that its guard reads has been written.
  // This is how a scheduler of thousands of processes avoids scanning them.
  void park(ProcessId id);

  // Processes that were parked and may be ready now, or were restarted. The caller clears it.
  [[nodiscard]] std::vector<ProcessId>& woken() { return woken_; }

  // True if no process can go on except by a timeout. Scans them all.
  [[nodiscard]] bool at_rest() const;

  // Runs every WhenAtRest check, and asks whether an obligation is left open. Call it only at rest.
  void check_at_rest();

  // Fails if the system forbids deadlock and a process with work left is blocked. Call it only
  // when no timeout can change that.
  void check_deadlock();

  [[nodiscard]] const std::optional<Violation>& violation() const { return violation_; }

  // The process whose step or check failed, or the first of those in a deadlock.
  [[nodiscard]] ProcessId violator() const { return violator_; }
  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  [[nodiscard]] const std::vector<std::uint64_t>& goal_counts() const { return goal_counts_; }

  // Null unless the system has liveness properties.
  [[nodiscard]] const Judge* judge() const { return judge_.get(); }

  void will_read(CellBase& cell) override;
  void will_write(CellBase& cell) override;
  std::uint32_t choose(std::string_view question, std::uint32_t count) override;
  void fail(Violation violation) override;
  void reach(GoalId goal) override { ++goal_counts_[index(goal)]; }
  void restart(ProcessId id) override { restarts_.push_back(id); }

 protected:
  // Takes a step of a process that is ready in that way, and then more for as long as `next` says
  // how. `blocked` ends the turn.
  template <class Next>
  void take_steps(ProcessId id, Readiness how, const Next& next) {
    choices_ = {};
    for (; how != Readiness::blocked; how = next()) {
      mind_limits();
      bool is_over = false;
      const auto go_on = [&] {
        if (!restarts_.empty()) return Readiness::blocked;  // which may free this very stack
        end_step(id);
        const Readiness again = next();
        is_over = again == Readiness::blocked;
        if (!is_over) begin_step(id, again);
        return again;
      };
      begin_step(id, how);
      process(id).advance(how, go_on);
      if (is_over) return;
      end_step(id);
    }
  }

  // Called around each step that is taken.
  virtual void before_step(ProcessId /*id*/, Readiness /*how*/) {}
  virtual void after_step(ProcessId /*id*/) {}

 private:
  // Not from a process's stack, where model code could catch what it throws.
  void mind_limits() {
    if (steps_ >= next_check_) check_limits_now();
  }

  void begin_step(ProcessId id, Readiness how) {
    parked_[index(id)] = false;
    ++steps_;
    before_step(id, how);
    if (judge_) judge_before(id);
  }

  void end_step(ProcessId id) {
    if (!restarts_.empty()) restart_victims();
    if (judge_) judge_after(id);
    after_step(id);
  }

  void check_limits_now();
  void judge_before(ProcessId id);
  void judge_after(ProcessId id);
  void restart_victims();
  void wake(ProcessId id);
  void convict(const std::optional<Breach>& breach);

  System& system_;
  std::vector<std::unique_ptr<Process>> processes_;
  std::vector<std::vector<ProcessId>> waiters_;  // by cell
  std::vector<bool> parked_;
  std::optional<ProcessId> parking_;
  std::vector<ProcessId> woken_;
  std::vector<ProcessId> restarts_;
  std::span<const std::uint32_t> choices_;
  std::vector<std::uint64_t> goal_counts_;
  std::unique_ptr<Judge> judge_;
  std::optional<Violation> violation_;
  ProcessId violator_{};
  std::uint64_t steps_ = 0;
  std::uint64_t next_check_ = 0;
};

}  // namespace walsim::sim
