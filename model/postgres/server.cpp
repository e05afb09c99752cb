#include "model/postgres/postgres.hpp"
#include "sim/process/process.hpp"

namespace walsim::model {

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
      replicationSlotMinLSN(system, prefix + "replicationSlotMinLSN"),
      RedoRecPtr(system, prefix + "XLogCtl.RedoRecPtr"),
      pages(system, prefix + "pages", config.XLOGbuffers),
      xlblocks(system, prefix + "xlblocks", config.XLOGbuffers),
      InitializedUpTo(system, prefix + "InitializedUpTo") {}

void XLogCtlData::begin_at(const Geometry& geometry, Lsn lastRec, Lsn EndOfLog,
                           const Page& lastPage) {
  Insert.set({geometry.XLogRecPtrToBytePos(EndOfLog), geometry.XLogRecPtrToBytePos(lastRec)});
  if (EndOfLog.page_offset() != 0) {
    const Size firstIdx = XLogRecPtrToBufIdx(EndOfLog);
    pages[firstIdx].set(lastPage);
    xlblocks[firstIdx].set(EndOfLog.page_end());
  }
  InitializedUpTo.set((EndOfLog - 1).page_end());
  for (sim::Cell<Lsn>* position :
       {&logInsertResult, &logWriteResult, &logFlushResult, &LogwrtRqst_Write}) {
    position->set(EndOfLog);
  }
}

// As BootStrapXLOG() and a clean start leave it.
Server::Server(sim::System& owner, const Config& settings, const InitialWal& initial,
               std::string name_prefix)
    : ServerView(owner, settings, std::move(name_prefix)),
      XLogCtl(system, config, prefix),
      WALBufMappingLock(system, prefix + "WALBufMappingLock"),
      WALWriteLock(system, prefix + "WALWriteLock"),
      ControlFileLock(system, prefix + "ControlFileLock"),
      ReplicationSlotAllocationLock(system, prefix + "ReplicationSlotAllocationLock"),
      ReplicationSlotControlLock(system, prefix + "ReplicationSlotControlLock"),
      WalSndCtl{{system, prefix + "wal_flush_cv"}, {system, prefix + "wal_replay_cv"}},
      pg_wal(system, prefix + "pg_wal", initial.expected_files) {
  add_to_shared_memory(first_cell);

  const Geometry& geometry = config.geometry;
  const Lsn pageaddr = geometry.segment_start(initial.segment);
  Page page = Page::initialized(geometry, pageaddr, kFirstTimeLine);
  Lsn lastRec;
  start_lsn = pageaddr + SizeOfXLogLongPHD;
  for (XLogRecord record : initial.records) {
    record.inserted_at = start_lsn;
    record.xl_prev = std::exchange(lastRec, start_lsn);
    page.write(make_piece(record, 0, record.xl_tot_len, start_lsn.page_offset()));
    initial_records.push_back(record);
    start_lsn += MAXALIGN(record.xl_tot_len);
  }
  pg_wal.add(geometry.XLogFileName(kFirstTimeLine, initial.segment)).edit().edit_block(0) = page;
  XLogCtl.begin_at(geometry, lastRec, start_lsn, page);
  XLogCtl.RedoRecPtr.set(first_checkpoint());
}

Server::~Server() = default;

PGPROC& Server::spawn(const std::string& name, std::function<void(Backend&)> main,
                      BackendType type) {
  const std::size_t first = system.cells().size();
  const auto number = static_cast<ProcNumber>(procs.size());
  PGPROC& proc = *procs.emplace_back(
      std::make_unique<PGPROC>(system, ProcessView{number, prefix + name, type}));
  processes.push_back(&proc);
  proc.id = system.spawn(proc.name, [this, &proc, main = std::move(main)] {
    Backend me(*this, proc);
    const sim::Global global(me);
    if (postmaster != nullptr) me.life = wait_to_be_forked(*this, &proc);
    with_globals(0, [&] {
      WalSndShmemInit(me);
      sim::scope([&] { PG_TRY([&] { sim::scope([&] { main(me); }); }); });
      if (proc.slot != nullptr && proc.slot->reader == &proc) ReplicationSlotCleanup(me);
      if (proc.signals) proc_exit(me);
    });
  });
  proc.procLatch.OwnLatch(proc.id);
  if (shutdown_mode && type != BackendType::postmaster) proc.signals.emplace(system, proc);
  for (const auto& callback : on_new_process) callback(proc);
  add_to_shared_memory(first);
  return proc;
}

void Server::with_globals(std::size_t first, sim::FunctionRef<void()> main) const {
  if (first == globals_.size()) return main();
  globals_[first]([&] { with_globals(first + 1, main); });
}

void* Server::find_struct(std::size_t type) const {
  for (const auto& [its_type, object] : structs_) {
    if (its_type == type) return object;
  }
  const std::string deed = "asks for shared memory that no ShmemInitStruct() made on its server";
  if (sim::current != nullptr) sim::break_rule(deed);
  throw sim::ModelError("a patch " + deed);
}

void Server::add_to_shared_memory(std::size_t first) {
  for (sim::CellBase* cell : system.cells().subspan(first)) {
    if (!pg_wal.owns(*cell)) shared_memory.push_back(cell);
  }
}

ReplicationSlot& Server::add_slot(const std::string& name, bool exists) {
  ReplicationSlot& slot = *slots.emplace_back(std::make_unique<ReplicationSlot>(*this, name));
  slot_views.push_back(&slot);
  if (exists) {
    slot.state.set({.in_use = true,
                    .data = {.restart_lsn = start_lsn, .confirmed_flush = start_lsn},
                    .last_saved_restart_lsn = start_lsn});
    slot.state_file.set(slot.state.get().data);
    XLogCtl.replicationSlotMinLSN.set(start_lsn);
  }
  for (const auto& callback : on_new_slot) callback(slot);
  return slot;
}

}  // namespace walsim::model
