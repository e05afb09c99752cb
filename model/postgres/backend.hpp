// One process's view of its server, and the variables that are globals in PostgreSQL.
#pragma once

#include <optional>

#include "model/postgres/server.hpp"
#include "sim/process/private.hpp"

namespace walsim::model {

// An int that holds a descriptor or -1.
using FileVariable = sim::Private<std::optional<WalFile>>;

inline bool is_open(const FileVariable& file) {
  return file.look([](const std::optional<WalFile>& fd) { return fd.has_value(); });
}

// Nearly every function takes it, as `me`. It is also sim::global<Backend>(). It lives on its
// process's stack, so it is made anew after a crash, and nobody else may keep a pointer to it.
struct Backend {
  Backend(Server& its_server, PGPROC& its_proc)
      : server(its_server),
        config(server.config),
        geometry(config.geometry),
        XLogCtl(server.XLogCtl),
        proc(its_proc),
        lockToTry("lockToTry", proc.index() % config.NUM_XLOGINSERT_LOCKS) {}

  // So that a fact can begin with `me`.
  operator fact::Origin() const { return {server, proc, life}; }  // NOLINT(*-explicit-constructor)

  Server& server;
  const Config& config;
  const Geometry& geometry;
  XLogCtlData& XLogCtl;
  PGPROC& proc;
  ReplicationSlot* MyReplicationSlot = proc.slot;
  std::uint16_t life = 0;  // how often the server had crashed when this process began
  const WaitList* cv_sleep_target = nullptr;  // only ever told to properties

  // Possibly stale copies of logWriteResult and logFlushResult.
  struct {
    sim::Private<Lsn> Write{"LogwrtResult.Write"};
    sim::Private<Lsn> Flush{"LogwrtResult.Flush"};
  } LogwrtResult;

  sim::Private<Size> lockToTry;
  sim::Private<std::optional<Size>> MyLockNo{"MyLockNo"};  // set while it holds just one
  sim::Private<Lsn> cachedPage{"cachedPage"};
  FileVariable openLogFile{"openLogFile"};
  sim::Private<SegNo> openLogSegNo{"openLogSegNo"};
  sim::Private<bool> wake_wal_senders{"wake_wal_senders"};

  // What the kernel knows: how many descriptors are open, whether or not anyone remembers them.
  sim::Private<int> open_descriptors{"open descriptors"};
};

}  // namespace walsim::model
