// Catches a server's processes at places in the code, as a workload says.
#pragma once

#include "real/server/server_run.hpp"

namespace walsim::real {

// Each trap springs once. Its process hangs until it is released, or for kPatience.
class Traps {
 public:
  // Throws InputError if the build lacks a function that the workload names.
  explicit Traps(ServerRun& run);

  void set(const Chore& chore, const Node& node);
  void release_first();
  void release_all();
  void disarm();

  void joined(Process& process);

  // The crash that has waited for the process to come here, if any.
  std::optional<Chore> stepped(Process& process);

 private:
  struct Trap {
    Chore chore;
    const Node* node;
  };

  [[nodiscard]] bool is_for(const Trap& trap, const Process& process) const;

  ServerRun& run_;
  std::vector<Trap> set_;
  std::deque<Process*> held_;
};

}  // namespace walsim::real
