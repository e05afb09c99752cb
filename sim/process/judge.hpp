// Liveness properties, judged on one direct run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/process/execution.hpp"
#include "sim/process/obligation.hpp"

namespace walsim::sim {

// An open ticket.
struct Debt {
  [[nodiscard]] bool counts(ProcessId id) const { return obligation->counts(id, ticket); }

  const Obligation* obligation;
  Ticket ticket;
  std::uint64_t since;      // how many steps the run had taken when it opened
  std::uint64_t steps = 0;  // those that count towards a bound
};

// Follows the tickets. An Execution has one if its system has liveness properties.
class Judge {
 public:
  Judge(const Execution& run, const Liveness& liveness) : run_(run), liveness_(liveness) {}

  void before_step(ProcessId id);
  std::optional<Breach> after_step(ProcessId id);
  [[nodiscard]] std::optional<Breach> at_rest() const;

  [[nodiscard]] const Liveness& liveness() const { return liveness_; }
  [[nodiscard]] const std::vector<Debt>& debts() const { return debts_; }

 private:
  const Execution& run_;
  const Liveness& liveness_;
  std::vector<Debt> debts_;
};

// Watches a part of a run that may turn out to be a loop. The run needs Host::keeps_keys.
class LoopWatch final : Observer {
 public:
  explicit LoopWatch(Execution& run);

  // Whether the run is back in the state in which this began.
  [[nodiscard]] bool is_closed() const;

  // What it would violate to repeat these steps for ever, once it is closed.
  [[nodiscard]] std::optional<Breach> breach() const;

 private:
  struct Conduct {
    bool moved = false;
    bool waited = false;   // at some point, it could go on only by a timeout if at all
    bool blocked = false;  // at some point, not even by that
  };

  void before_step(ProcessId id) override;
  [[nodiscard]] bool is_fair(bool with_timers) const;
  [[nodiscard]] std::optional<Breach> breach_of(const Debt& debt, std::uint64_t steps_before) const;
  [[nodiscard]] std::string repetition() const;

  const Execution& run_;
  Hash first_state_;
  std::vector<Debt> first_debts_;
  std::vector<Conduct> conduct_;
  std::optional<ProcessId> first_mover_;
  bool timed_out_ = false;
};

// Stands for all cells and processes. The run needs Host::keeps_keys.
Hash state_hash(const Execution& run);

}  // namespace walsim::sim
