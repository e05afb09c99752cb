// An abstraction: a slot is one position, which is saved and seen by checkpoints as soon as it
// moves.
#pragma once

#include <deque>

#include "model/patches/patch.hpp"

namespace walsim::model {

// The position of each slot, by its number. It is the server's shmem<OneCellSlots>().
struct OneCellSlots {
  [[nodiscard]] sim::Cell<Lsn>& of(const ReplicationSlot& slot) {
    return restart_lsns[slot.number];
  }

  std::deque<sim::Cell<Lsn>> restart_lsns;
};

}  // namespace walsim::model
