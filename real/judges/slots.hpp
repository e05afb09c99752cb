// Whether a node has the WAL that its replication slots need: slot-retains-wal.
#pragma once

#include "real/server/session.hpp"

namespace walsim::real {

// Of the session's node. Throws Refusal.
void check_slots(ServerRun& run, Session& session);

}  // namespace walsim::real
