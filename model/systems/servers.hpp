// What every model of PostgreSQL does to set up a server.
#pragma once

#include "model/patches/patch.hpp"

namespace walsim::model {

// Needs the setting group "server". The model must go on to call apply_patches().
Server& make_server(sim::System& system, const sim::Settings& settings,
                    const InitialWal& initial = {}, std::string prefix = "");

// Says what the server's walsenders and readers leave out. Call it once they all exist.
void add_reader_bounds(Server& server);

// "walsender2", or just "walsender" if there is one.
std::string numbered(std::string_view role, Size i, Size count);

// The kind of walsender number `i`, under a value of the setting `sender`.
ReplicationKind walsender_kind(const std::string& sender, Size i);

// No search gets anywhere near this many files, and direct execution adds them as it goes.
inline constexpr Size kMostFilesUpFront = 64;
inline constexpr std::int64_t kMostProcesses = 8192;

}  // namespace walsim::model
