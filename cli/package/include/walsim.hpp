// The one header for programs outside the checkout. The manual's page own-patch.md lists the names
// that it promises. The rest of the model follows PostgreSQL from release to release.
#pragma once

#include <string>
#include <utility>

#include "cli/input/built_in.hpp"
#include "model/patches/lock_free_ring.hpp"
#include "model/patches/read_paths.hpp"
#include "model/systems/primary.hpp"
#include "model/systems/sessions.hpp"
#include "sim/config/experiment.hpp"

// For programs that were written against earlier releases.
namespace walsim::model {

using ConditionVariableFunction = sim::Function<void(Backend& me, ConditionVariable& cv)>;

inline Lsn position_to_announce(const Backend& me, Lsn ptr) {
  return ptr.page_offset() == me.geometry.page_header_size(ptr) ? ptr.page_start() : ptr;
}

inline void wake_after_replay(Backend& me, bool switchedTLI) {
  WalSndWakeup(me, switchedTLI, true);
}

}  // namespace walsim::model
