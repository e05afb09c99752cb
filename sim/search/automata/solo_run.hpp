// Runs one process alone, on whatever cell values it is told to see.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sim/process/system.hpp"
#include "sim/search/automata/edge.hpp"

namespace walsim::sim {

// Gives the code of a cell when a step first reads it. It may throw to break the step off.
using CellValues = FunctionRef<Code(std::uint32_t cell)>;

// It uses the system's own cells as scratch space, so the runs of one system must take turns on one
// thread.
class SoloRun : protected Host {
 public:
  SoloRun(System& system, ProcessId id);
  ~SoloRun() override;

  // What the body did before its first step, and then what the latest answer() did.
  [[nodiscard]] const Behaviour& latest() const { return seen_; }

  // Asks the process, answering its choices from `choices` and then with 0.
  const Behaviour& answer(Question question, CellValues values, std::span<const Code> choices);

  // Gives the process the inputs of `edge`, and says whether it did the same.
  bool repeats(const Edge& edge);

  // The same, only quicker: it compares no more than the inputs.
  bool retraces(const Edge& edge);

  // Whether this one value is enough to block the process. It takes no step either way.
  bool is_blocked_by(Input input);

  [[nodiscard]] const Process& process() const { return *process_; }

 protected:
  explicit SoloRun(System& system);
  void start(ProcessId id);

  // Drops the process without running any more of its code.
  void abandon();

  // Called as a step first touches a cell: with the value to read, or with none for a write.
  virtual void supply(CellBase& cell, std::optional<Code> value);

  // After retraces(): whether all else was as `edge` says.
  bool matches_but_for_key(const Edge& edge);

  // This also frees what the process has allocated for latest().
  void clear_latest();

  // After a step that was broken off.
  void forget_touches();

  [[nodiscard]] System& system() const { return system_; }

 private:
  enum class Touch : std::uint8_t { none, read, written };

  void run(Question question);
  void collect_writes();
  void describe_next();
  void refuse_effects(Question question) const;

  void will_read(CellBase& cell) override;
  void will_write(CellBase& cell) override;
  std::uint32_t choose(std::string_view question, std::uint32_t count) override;
  void fail(Violation violation) override;
  void reach(GoalId goal) override;
  void restart(ProcessId process) override;

  System& system_;
  Behaviour seen_;
  std::vector<Touch> touches_;  // by cell
  CellValues values_;
  std::span<const Code> choices_;
  std::span<const Input> script_;  // used instead of those two while an edge is repeated
  std::unique_ptr<Process> process_;
};

}  // namespace walsim::sim
