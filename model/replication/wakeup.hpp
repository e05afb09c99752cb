// replication/walsender.c: how walsenders sleep, and who wakes them.
#pragma once

#include "model/server/backend.hpp"

namespace walsim::model {

struct WalSender;

// A walsender has found that WAL does not reach `wanted`, and is about to sleep.
struct WalSenderCaughtUp {
  const Backend& backend;
  Lsn wanted;
};

// A walsender can send from `from` on: it has started late, its client reads again, or it has taken
// all replies.
struct WalSenderAttends {
  const Backend& backend;
  Lsn from;
};

// A walsender's client has stopped reading.
struct ClientStalled {
  const Backend& backend;
};

// WalSndWakeup() has done all that it is going to for these kinds of walsender.
struct WalSendersWoken {
  const Backend& backend;
  bool physical;
  bool logical;
};

// Gives a walsender the next free slot, before the run starts. Throws InputError if there is none.
void InitWalSenderSlot(Server& server, PGPROC& proc, ReplicationKind kind, bool on_demand = false);

// Whether the walsender has to wait for something before it begins to stream.
bool starts_late(const Server& server, const PGPROC& walsender);

// What a new process does on attaching to shared memory: nothing, but for the first patch's fault.
void WalSndShmemInit(Backend& me);

extern const sim::Function<void(Backend& me, bool physical, bool logical)> WalSndWakeup;

// Delivers the wakeup that XLogWrite() noted, now that WALWriteLock has been released.
void WalSndWakeupProcessRequests(Backend& me);

// The call that ApplyWalRecord() makes after each record.
void wake_after_replay(Backend& me, bool switchedTLI);

// Sleeps, having found that WAL does not reach `wanted` yet.
extern const sim::Function<void(WalSender& sender, Lsn wanted)> WalSndWait;

}  // namespace walsim::model
