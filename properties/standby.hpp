#pragma once

#include "model/wal/view.hpp"

namespace walsim::properties {

// The standby's half of ack-implies-durable.
void watch_replicated_commits(model::ServerView& standby);

// Makes it a violation of `property` that the standby replays anything but the primary's records,
// in order.
void watch_standby_replay(model::ServerView& standby, std::string_view property);

}  // namespace walsim::properties
