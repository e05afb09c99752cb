// What the model tells properties about commits, crashes and recovery.
#pragma once

#include "model/server/backend.hpp"

namespace walsim::model {

// The client has been told that the commit whose record ends at `end` succeeded.
struct CommitAcknowledged {
  const Backend& backend;
  Lsn end;
};

// Shared memory and the disk are still as they were.
struct ServerCrashed {
  const Server& server;
};

// A power loss has taken something that was not synced.
struct UnsyncedLost {
  const Server& server;
  bool directory_change;  // else sectors
};

// Later in the step of ServerCrashed: pg_wal is now as recovery will find it.
struct DiskSettled {
  const Server& server;
};

// Crash recovery redoes `record`, found at `lsn`, after the one at `previous`, if any.
struct RecordReplayed {
  const Backend& backend;
  Lsn lsn;
  Lsn previous;
  const XLogRecord& record;
};

// Crash recovery has redone every record up to `end`, which is invalid if it could not begin.
struct RedoDone {
  const Backend& backend;
  Lsn end;
};

// The log goes on at `EndOfLog`. From `redone` up to there lies the first part of a broken record.
struct WalResumed {
  const Backend& backend;
  Lsn redone;
  Lsn EndOfLog;
};

}  // namespace walsim::model
