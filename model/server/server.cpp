#include "model/server/server.hpp"

#include <algorithm>

#include "model/reader/read_paths.hpp"
#include "model/recovery/postmaster.hpp"
#include "model/replication/wakeup.hpp"
#include "model/server/backend.hpp"
#include "model/server/elog.hpp"
#include "sim/process/system.hpp"

namespace walsim::model {
namespace {

struct ServerList {
  std::vector<Server*> servers;
};

// BootStrapXLOG, and the end of StartupXLOG.
void bootstrap(Server& server, const InitialWal& initial) {
  const Geometry& geometry = server.config.geometry;
  XLogCtlData& XLogCtl = server.XLogCtl;
  const Lsn pageaddr = geometry.segment_start(initial.segment);

  Page page = Page::initialized(geometry, pageaddr, XLogCtl.InsertTimeLineID);
  Lsn prev;
  Lsn end = pageaddr + SizeOfXLogLongPHD;
  for (XLogRecord record : initial.records) {
    record.inserted_at = end;
    record.xl_prev = std::exchange(prev, end);
    page.write(make_piece(record, 0, record.xl_tot_len, end.page_offset()));
    server.initial_records.push_back(record);
    end += MAXALIGN(record.xl_tot_len);
  }
  server.start_lsn = end;

  const WalFileName name = geometry.XLogFileName(XLogCtl.InsertTimeLineID, initial.segment);
  server.pg_wal.add(name).edit().edit_block(0) = page;

  const Size idx = XLogCtl.XLogRecPtrToBufIdx(pageaddr);
  XLogCtl.pages[idx].set(page);
  XLogCtl.xlblocks[idx].set(pageaddr.page_end());
  XLogCtl.InitializedUpTo.set(pageaddr.page_end());
  XLogCtl.Insert.set({geometry.XLogRecPtrToBytePos(end), geometry.XLogRecPtrToBytePos(prev)});
  for (sim::Cell<Lsn>* position : {&XLogCtl.logInsertResult, &XLogCtl.logWriteResult,
                                   &XLogCtl.logFlushResult, &XLogCtl.LogwrtRqst_Write}) {
    position->set(end);
  }
}

}  // namespace

std::string to_string(const WALInsertLock& lock) {
  if (!lock.held) return "free";
  return lock.insertingAt.valid() ? "held, insertingAt " + to_string(lock.insertingAt) : "held";
}

XLogCtlData::XLogCtlData(sim::System& system, const Config& config, const std::string& prefix)
    : Insert(system, prefix + "Insert"),
      WALInsertLocks(system, prefix + "WALInsertLocks", config.NUM_XLOGINSERT_LOCKS),
      logInsertResult(system, prefix + "logInsertResult"),
      logWriteResult(system, prefix + "logWriteResult"),
      logFlushResult(system, prefix + "logFlushResult"),
      LogwrtRqst_Write(system, prefix + "LogwrtRqst.Write"),
      asyncXactLSN(system, prefix + "asyncXactLSN"),
      WalWriterSleeping(system, prefix + "WalWriterSleeping"),
      lastRemovedSegNo(system, prefix + "lastRemovedSegNo"),
      pages(system, prefix + "pages", config.XLOGbuffers),
      xlblocks(system, prefix + "xlblocks", config.XLOGbuffers),
      InitializedUpTo(system, prefix + "InitializedUpTo") {}

Server::Server(sim::System& owner, const Config& settings, const InitialWal& initial,
               std::string name_prefix)
    : system(owner),
      config(settings),
      prefix(std::move(name_prefix)),
      XLogCtl(system, config, prefix),
      WALBufMappingLock(system, prefix + "WALBufMappingLock"),
      WALWriteLock(system, prefix + "WALWriteLock"),
      ControlFileLock(system, prefix + "ControlFileLock"),
      WalSndCtl{{system, prefix + "wal_flush_cv"}, {system, prefix + "wal_replay_cv"}},
      pg_wal(system, prefix + "pg_wal", initial.expected_files) {
  if (config.wakeup == Wakeup::cv_v1) WalSndCtl.cv.emplace(system, prefix + "WalSndCtl.cv");
  declare_as_patch(system, *config.read_path);
  add_to_shared_memory(first_cell);
  bootstrap(*this, initial);

  auto* list = system.find<ServerList>();
  (list != nullptr ? *list : system.make<ServerList>()).servers.push_back(this);
  if (config.coarse_latches) add_bound_once(system, "a latch is one cell (latch=coarse)");
}

Server::~Server() = default;

PGPROC& Server::spawn(const std::string& name, std::function<void(Backend&)> main) {
  const std::size_t first = system.cells().size();
  const auto number = static_cast<ProcNumber>(procs.size());
  PGPROC& proc = *procs.emplace_back(
      std::make_unique<PGPROC>(system, number, prefix + name, config.coarse_latches));
  proc.procLatch.OwnLatch(system.spawn(proc.name, [this, &proc, main = std::move(main)] {
    Backend me(*this, proc);
    if (postmaster != nullptr) me.life = wait_to_be_forked(*this, &proc);
    WalSndShmemInit(me);
    PG_TRY([&] { sim::scope([&] { main(me); }); });
  }));
  add_to_shared_memory(first);
  return proc;
}

void Server::add_to_shared_memory(std::size_t first) {
  for (sim::CellBase* cell : system.cells().subspan(first)) {
    if (!pg_wal.owns(*cell)) shared_memory.push_back(cell);
  }
}

ReplicationSlot& Server::add_slot(const std::string& name) {
  // A cell cannot be moved, which rules out make_unique() for an aggregate.
  slots.emplace_back(new ReplicationSlot{{system, prefix + name + ".restart_lsn", start_lsn}});
  keep_through_crashes(slots.back()->restart_lsn);
  return *slots.back();
}

std::span<Server* const> servers_of(const sim::System& system) {
  const auto* list = system.find<ServerList>();
  if (list == nullptr) return {};
  return list->servers;
}

void add_bound_once(sim::System& system, std::string text) {
  if (std::ranges::count(system.bounds(), text) == 0) system.add_bound(std::move(text));
}

}  // namespace walsim::model
