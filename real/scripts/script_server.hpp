// Running scripts on a real server, each from the state that a script starts in by default.
#pragma once

#include "model/systems/script.hpp"
#include "real/host/workspace.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::real {

inline constexpr model::Size kShortestMessage = 51;
inline constexpr model::Size kFewestWalBuffers = 4;

// Whether a logical message can have this xl_tot_len.
bool is_message_length(model::Size bytes);

// Throws an InputError that says why, if no real server can run the script.
void check_runnable(const model::Script& script);

// What the server is started with.
sim::Changes server_settings(const model::Script& script);

// A workspace with the extension installed. It runs one script at a time, outside the scheduler.
class ScriptServer {
 public:
  explicit ScriptServer(Installation postgres);

  // Starts the server afresh. The script must be runnable.
  [[nodiscard]] model::ScriptResult run(const model::Script& script) const;

  // The script with what the model takes as given: the server's version, and the order in which
  // its checkpoints met the files.
  [[nodiscard]] model::Script as_run(model::Script script, const model::ScriptResult& result) const;

  [[nodiscard]] const std::string& version() const { return workspace_.postgres.version; }
  [[nodiscard]] const Installation& installation() const { return workspace_.postgres; }

  // The data folder, put back as it is before any script.
  Path rewind() const;

 private:
  [[nodiscard]] model::ScriptResult run_once(const model::Script& script) const;
  Path compiler_;  // looked for before any work is done
  Workspace workspace_;
};

}  // namespace walsim::real
