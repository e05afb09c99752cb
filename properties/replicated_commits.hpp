#pragma once

#include "model/wal/view.hpp"

namespace walsim::properties {

// The standby's half of ack-implies-durable.
void watch_replicated_commits(model::ServerView& standby);

}  // namespace walsim::properties
