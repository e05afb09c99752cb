// An open bug of PostgreSQL, with the way to bring it about on a stock server.
#pragma once

#include "cli/input/scenario.hpp"

namespace walsim::cli {

// What the server must show: each of these that is given.
struct Sign {
  std::string property;     // is violated
  std::string error;        // a server process raises one with these words
  std::string late_client;  // this process gets its last WAL later than `promised`
  double promised = 0;      // seconds after the workload's last word has begun
};

// A file of model/findings. `settings` bring it about on a server, and `control_settings` on top of
// them must not.
struct Finding {
  std::string id;
  std::string summary;
  std::string bug;                     // of the model, which it is or is left open by
  std::optional<Scenario> prediction;  // in which the model fails so
  Sign sign;
  std::vector<Assignment> settings;
  std::string control;  // what differs there, in words
  std::vector<Assignment> control_settings;
};

// Only a built-in one. Throws InputError.
Finding load_finding(const std::string& id);

// The one of that ID, or else all that the fix for that bug of the model leaves open.
std::vector<Finding> findings_of(const std::string& id);

}  // namespace walsim::cli
