// The model "primary": one server and the processes that its settings ask for.
#pragma once

#include <functional>
#include <string>

#include "model/server/server.hpp"
#include "sim/config/settings.hpp"

namespace walsim::model {

// Adds to every primary once its processes exist: more processes, or replaced functions. Its
// settings go in a group named "primary". The cells and processes that it makes are the server's,
// so a crash resets and ends them; see Server::keep_through_crashes().
struct PrimaryExtension {
  static constexpr std::string_view kind = "extension";
  std::string name;
  std::function<void(Server&, const sim::Settings&)> apply;
  // A replaced function runs on the primary's standby too. This makes what it needs there.
  std::function<void(Server&, const sim::Settings&)> apply_to_standby{};
};

// For a primary, or for the standby of one.
void apply_extensions(Server& server, const sim::Settings& settings);

// Says what the server's walsenders, readers and slots leave out. Call it once they all exist.
void add_reader_bounds(Server& server);

// "walsender2", or just "walsender" if there is one.
std::string numbered(std::string_view role, Size i, Size count);

// The kind of walsender number `i`, under a value of the setting `sender`.
ReplicationKind walsender_kind(const std::string& sender, Size i);

sim::SettingType workload_type();

// Needs the setting groups "server" and "primary".
Server& build_primary(sim::System& system, const sim::Settings& settings);

}  // namespace walsim::model
