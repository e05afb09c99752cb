// Setting up a standby, whoever its primary is.
#pragma once

#include "model/systems/servers.hpp"

namespace walsim::model {

// Adds a server with a startup process and a walreceiver, and their connection. It needs the
// setting groups "server" and "standby", and room for `expected_files` in pg_wal.
Server& build_standby(sim::System& system, const sim::Settings& settings, Size expected_files);

// Gives `standby` a physical walsender on `sender`.
PGPROC& spawn_walsender_for(Server& sender, Server& standby);

// Null unless the setting `standbys` asks for one. Call it once `first` has its crash plan, and go
// on to apply the patches to it.
Server* add_second_standby(Server& first, const sim::Settings& settings, Size expected_files);

// Adds the operator who promotes the standby, if the setting `promote` asks for one. With
// caught-up, that waits until replay reaches `end_of_wal`.
void spawn_promoter(Server& standby, const sim::Settings& settings, Lsn end_of_wal);

// A process's body that runs `main` once `may_start` holds, which may be empty.
std::function<void(Backend&)> start_when(const std::function<bool()>& may_start,
                                         std::function<void(Backend&)> main);

// Adds cascading walsenders with scripted clients. `kinds` is physical, logical or mixed.
void spawn_cascading_walsenders(Server& standby, Size count, const std::string& kinds,
                                const std::function<bool()>& may_start = {});

}  // namespace walsim::model
