#pragma once

#include "model/server/server.hpp"

namespace walsim::properties {

// The standby's half of ack-implies-durable.
void watch_replicated_commits(model::Server& standby);

// Makes it a violation of `property` that the standby replays anything but the primary's records,
// in order.
void watch_standby_replay(model::Server& standby, std::string_view property);

}  // namespace walsim::properties
