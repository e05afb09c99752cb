// Writes down what the steps of an Execution read, write and note.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/process/process.hpp"
#include "sim/run/trace_step.hpp"

namespace walsim::sim {

// Owned by the Execution, which makes one in keep_effects().
class Narrator {
 public:
  // What the guard of the process's next step reads.
  std::vector<Effect> guard_reads(Process& process);

  void begin_step(ProcessId id, Process& process, bool in_detail);
  void end_step();

  // These come from inside a process.
  void will_read(const CellBase& cell);
  void will_write(const CellBase& cell);
  void private_read(const PrivateBase& variable);
  void private_written(const PrivateBase& variable);
  void add_in_function(Effect effect);

  std::vector<Effect> step;                         // of the latest
  std::map<ProcessId, std::vector<Effect>> checks;  // at rest, since then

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
  void add_read(Effect::Kind kind, std::string name, std::string value, Structure data = {});

  std::optional<ProcessId> stepping_;
  std::vector<Effect>* guard_reads_ = nullptr;
  std::vector<PendingWrite> writes_;  // their values are known only once the step is over
  std::map<const PrivateBase*, Value> private_values_;
  std::map<ProcessId, std::vector<Effect>> preludes_;  // before a process's first step
};

}  // namespace walsim::sim
