// A scenario's own SQL, which the build's psql and pgbench run under the scheduler.
#pragma once

#include "real/server/server_run.hpp"

namespace walsim::real {

// They connect to the first primary. An error in one violates no-panic, unless that node has had
// a fault.
class UserScripts {
 public:
  explicit UserScripts(ServerRun& run) : run_(run) {}

  void start_setup();
  void start_workload();
  [[nodiscard]] bool are_done() const { return running_.empty(); }

  // These take the events of any process. The first is true if a script sends to the server.
  bool calling(Process& process);
  void printed(const Process& process, std::string_view text);
  void logged(const Process& process, const LogLine& line);

  // Throws InputError if the script itself is wrong.
  void ended(Process& process);

 private:
  struct Script {
    std::string output{};
    std::optional<LogLine> error{};  // the last of its sessions'
  };

  void start(const std::string& setting, const std::string& text, std::string_view program,
             std::vector<std::string> arguments);

  ServerRun& run_;
  std::map<std::string, Script> running_;  // by setting, which is also its process's name
};

}  // namespace walsim::real
