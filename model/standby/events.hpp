// What a standby tells properties, goals and counters.
#pragma once

#include "model/standby/standby.hpp"

namespace walsim::model {

// The walreceiver has written `count` bytes to pg_wal, or erased what lay there.
struct StandbyWalChanged {
  const Backend& backend;
  Size count;
  bool erased;
};

// The startup process has redone `record`, and published the new replay position.
struct StandbyReplayed {
  const Backend& backend;
  const XLogRecord& record;
  TimedPosition before;
  TimedPosition after;
};

// The startup process cannot use WAL that the walreceiver has just flushed.
struct StreamedWalInvalid {
  const Backend& backend;
  const std::string& message;
};

// The startup process has read `page` from `file`.
struct StandbyPageRead {
  const Backend& backend;
  const WalFile& file;
  Lsn page;
};

// The walreceiver has sent a reply only because wal_receiver_status_interval has passed.
struct StatusRepeated {
  const Backend& backend;
};

// In the next five, the whole system is at rest.

// The startup process sleeps until the stream of `wanted.tli` reaches `wanted.lsn`.
struct StartupAwaitsStream {
  const Backend& backend;
  TimedPosition wanted;
};

// The startup process has lost its stream, and waits for wal_retrieve_retry_interval to pass.
struct StartupAwaitsRetry {
  const Backend& backend;
};

struct WalReceiverAsleep {
  const Backend& backend;
};

struct FlusherAsleep {
  const Backend& backend;
};

// The scripted primary has sent all that it was asked for.
struct ScriptAwaitsRequest {};

// Promotion has settled on `EndOfLog` as the end of the old timeline.
struct TimeLineEnded {
  const Backend& backend;
  Lsn EndOfLog;
};

}  // namespace walsim::model
