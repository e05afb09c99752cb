// Direct execution: the real code of a System's processes, each on a fiber.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/process/process.hpp"
#include "sim/process/system.hpp"
#include "sim/run/subject.hpp"

namespace walsim::sim {

class Judge;
class LoopWatch;
class Narrator;

// One run of a system, on the thread that started it. It changes the system's cells, so each run
// needs a system of its own. What escapes from a process is thrown by start() or by the step.
class Execution final : public Subject, public Host {
 public:
  // `system` must be as it was built.
  explicit Execution(System& system);
  explicit Execution(std::unique_ptr<System> system);
  explicit Execution(const Builder& build);
  ~Execution() override;

  [[nodiscard]] System& system() const { return system_; }
  [[nodiscard]] Process& process(ProcessId id) const { return *processes_[index(id)]; }
  [[nodiscard]] const std::vector<std::uint64_t>& goal_counts() const { return goal_counts_; }

  // Null unless the system has liveness properties.
  [[nodiscard]] const Judge* judge() const { return judge_.get(); }

  void start() override;
  [[nodiscard]] Readiness readiness(ProcessId id) const override { return process(id).readiness(); }
  [[nodiscard]] std::optional<Pending> pending(ProcessId id) const override;
  [[nodiscard]] std::uint64_t site(ProcessId id) const override;
  [[nodiscard]] TraceStep describe(ProcessId id) override;
  [[nodiscard]] Hash shared_hash(std::optional<std::size_t> target) const override;
  void take_turn(ProcessId id, Readiness how, Turn next) override;
  void check_at_rest() override;
  void expect_loop() override { keeps_keys = true; }
  void begin_loop() override;
  bool close_loop() override;
  void keep_effects(bool in_detail) override;
  [[nodiscard]] std::vector<Effect> effects() const override;
  [[nodiscard]] bool has_entered(std::string_view function) const override;
  [[nodiscard]] Values values(std::optional<ProcessId> owner) const override;
  [[nodiscard]] Structures structures() const override;

  std::function<void(const CellBase&)> before_write;  // while `observes_cells` is set

 private:
  void perform(ProcessId id, Readiness how) override;
  bool watch(ProcessId id) override;

  void will_read(CellBase& cell) override;
  void will_write(CellBase& cell) override;
  void private_read(const PrivateBase& variable) override;
  void private_written(const PrivateBase& variable) override;
  void narrate(std::string_view kind, const std::string& text) override;
  std::uint32_t choose(std::string_view question, std::uint32_t count) override {
    return ask(question, count);
  }
  void fail(Violation violation) override;
  void reach(GoalId goal) override { ++goal_counts_[index(goal)]; }
  void restart(ProcessId id) override;
  [[nodiscard]] std::optional<Duration> now() const override {
    return clock != nullptr ? std::optional(*clock) : std::nullopt;
  }

  // Before and after each step.
  void prepare(ProcessId id);
  void settle(ProcessId id);

  void blame(const std::optional<Breach>& breach);

  System& system_;
  std::unique_ptr<System> own_system_;
  std::vector<std::vector<ProcessId>> waiters_;  // by cell
  std::optional<ProcessId> parking_;
  std::vector<ProcessId> restarts_;
  std::vector<std::uint64_t> goal_counts_;
  std::vector<std::uint64_t> entries_;  // into each function, in the latest narrated step
  std::unique_ptr<Judge> judge_;
  std::unique_ptr<LoopWatch> loop_;
  std::unique_ptr<Narrator> narrator_;
  std::vector<std::unique_ptr<Process>> processes_;  // last, as their ends may call the host
};

SubjectMaker executions_of(Builder build);

}  // namespace walsim::sim
