// The model "replication": a primary, and a standby that streams from it.
#pragma once

#include "model/systems/primary.hpp"

namespace walsim::model {

// Gives `primary` a standby and a walsender for it, and returns the standby. Call it once the
// primary's backends have been spawned. It needs the setting groups "server", "standby" and
// "replication".
Server& add_standby(Server& primary, const sim::Settings& settings);

}  // namespace walsim::model
