// A proposal: a primary's physical walsenders send WAL before it is flushed.
#pragma once

#include "model/patches/patch.hpp"

namespace walsim::model {

// The parts of the design, any one of which `omit_safeguard` can leave out.
enum class Safeguard : std::uint8_t {
  none,

  // What it takes to send the right bytes and to commit at all. `inserted` has these too.
  wait_for_insertions,
  read_files_only_if_written,
  ack_after_local_flush,

  // What it takes to outlive a crash of the primary.
  announce_flush,
  hold_replay,
  hold_replay_after_restart,
  rewind_on_reconnect,
  erase_stale_tail,
  keep_matching_tail,
  promote_with_tail,
  slot_follows_confirmed,
};

// The design that the settings ask for. It is each server's shmem<SendEarly>().
struct SendEarly {
  [[nodiscard]] bool has(Safeguard safeguard) const {
    return guarded ? safeguard != omitted : safeguard <= Safeguard::ack_after_local_flush;
  }

  bool before_write;  // else WAL is sent once it is written
  bool guarded;       // send_limit=inserted-guarded
  Safeguard omitted;
};

void send_early_on_primary(Server& primary, const SendEarly& design);
void hold_back_on_standby(Server& standby, const SendEarly& design);
void doubt_unconfirmed_tail(sim::System& system);

}  // namespace walsim::model
