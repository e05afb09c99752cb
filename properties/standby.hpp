#pragma once

#include "model/wal/view.hpp"

namespace walsim::properties {

// Makes it a violation of `property` that the standby replays anything but the primary's records,
// in order.
void watch_standby_replay(model::ServerView& standby, std::string_view property);

}  // namespace walsim::properties
