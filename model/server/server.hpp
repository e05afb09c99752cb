// One server's shared memory and pg_wal.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <span>
#include "model/ipc/condition_variable.hpp"
#include "model/server/config.hpp"
#include "model/wal/page.hpp"
#include "sim/process/fs/filesystem.hpp"
#include "sim/process/lock.hpp"
#include "sim/process/system.hpp"

namespace walsim::model {

struct Backend;
struct Postmaster;
struct ReplicationSlotCtlData;
struct Standby;
struct SyncRep;

using WalDirectory = sim::FileSystem<WalFileName, Page>;
using WalFile = sim::Descriptor<WalFileName>;

// Under insertpos_lck.
struct InsertPosition {
  BytePos CurrBytePos;
  BytePos PrevBytePos;

  bool operator==(const InsertPosition&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(CurrBytePos, PrevBytePos); }
};

struct WALInsertLock {
  bool held = false;
  Lsn insertingAt{};  // while invalid, the holder could be anywhere

  bool operator==(const WALInsertLock&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(held, insertingAt); }
};

std::string to_string(const WALInsertLock& lock);

struct XLogCtlData {
  XLogCtlData(sim::System& system, const Config& config, const std::string& prefix);

  [[nodiscard]] Size XLogRecPtrToBufIdx(Lsn ptr) const { return ptr.page_number() % pages.size(); }

  sim::Cell<InsertPosition> Insert;
  sim::CellArray<WALInsertLock> WALInsertLocks;

  sim::Cell<Lsn> logInsertResult;
  sim::Cell<Lsn> logWriteResult;
  sim::Cell<Lsn> logFlushResult;

  // Under info_lck. LogwrtRqst.Flush is left out, as nothing acts on it.
  sim::Cell<Lsn> LogwrtRqst_Write;
  sim::Cell<Lsn> asyncXactLSN;
  sim::Cell<bool> WalWriterSleeping;
  sim::Cell<SegNo> lastRemovedSegNo;

  // The ring. An xlblocks entry is the end of the page in that slot, or invalid.
  sim::CellArray<Page> pages;
  sim::CellArray<Lsn> xlblocks;
  sim::Cell<Lsn> InitializedUpTo;  // under WALBufMappingLock

  TimeLine InsertTimeLineID{1};
};

enum class ReplicationKind : std::uint8_t;

// A slot in use. A walsender has its own from the start, and keeps it.
struct WalSnd {
  PGPROC* proc;
  ReplicationKind kind;
  bool on_demand = false;  // it does not start with the server
};

struct WalSndCtlData {
  ConditionVariable wal_flush_cv;         // physical walsenders
  ConditionVariable wal_replay_cv;        // logical ones
  std::optional<ConditionVariable> cv{};  // both, in the first patch
  std::vector<WalSnd> walsnds{};
};

struct ReplicationSlot {
  sim::Cell<Lsn> restart_lsn;
};

// What initdb left behind: a few small records at the start of one segment, all flushed.
struct InitialWal {
  SegNo segment{1};
  std::vector<XLogRecord> records{{.xl_tot_len = 114, .kind = RecordKind::CHECKPOINT_SHUTDOWN}};
  std::size_t expected_files = 1;  // the most that a search may create, this one included
};

// How much of a server a model has, whatever its settings.
enum class ServerScope : std::uint8_t {
  processes,  // no WAL is written
  writing,    // WAL is written, but never read or recovered
  whole,
};

struct Server : sim::Pinned {
  // `prefix` goes before the names of its cells and processes.
  Server(sim::System& owner, const Config& settings, const InitialWal& initial,
         std::string name_prefix = "");
  ~Server();

  // Adds a process. An ERROR that it does not catch ends it.
  PGPROC& spawn(const std::string& name, std::function<void(Backend&)> main);

  // System::make() for shared memory: a crash resets the object's cells, as it does those of the
  // server's own members and of its processes.
  template <class T, class... Args>
  T& ShmemInitStruct(Args&&... args) {
    const std::size_t first = system.cells().size();
    T& object = system.make<T>(std::forward<Args>(args)...);
    add_to_shared_memory(first);
    return object;
  }

  // Takes in the cells from number `first` on, other than those of pg_wal.
  void add_to_shared_memory(std::size_t first);

  // For a cell that an extension makes, and that is no shared memory: a file, or a monitor's own.
  void keep_through_crashes(const sim::CellBase& cell) { durable_cells.push_back(&cell); }

  // A slot that holds all WAL from `start_lsn` on.
  ReplicationSlot& add_slot(const std::string& name);

  [[nodiscard]] PGPROC& GetPGProcByNumber(ProcNumber number) const {
    return *procs[static_cast<std::size_t>(number)];
  }

  sim::System& system;
  const Config config;
  const std::string prefix;
  const std::size_t first_cell = system.cells().size();
  std::vector<sim::CellBase*> shared_memory;
  std::vector<const sim::CellBase*> durable_cells;
  ServerScope scope = ServerScope::whole;

  XLogCtlData XLogCtl;
  sim::Lock WALBufMappingLock;
  sim::Lock WALWriteLock;
  sim::Lock ControlFileLock;
  WalSndCtlData WalSndCtl;
  WalDirectory pg_wal;

  std::vector<std::unique_ptr<PGPROC>> procs;
  std::vector<std::unique_ptr<ReplicationSlot>> slots;
  PGPROC* walwriterProc = nullptr;
  PGPROC* checkpointerProc = nullptr;
  PGPROC* startupProc = nullptr;
  Postmaster* postmaster = nullptr;                      // null if the server never crashes
  ReplicationSlotCtlData* ReplicationSlotCtl = nullptr;  // null if it has only readers' slots
  Standby* standby = nullptr;                            // if it started in standby mode
  SyncRep* sync_rep = nullptr;                           // if it has a synchronous standby

  Size local_readers = 0;

  // These run inside the step in which recovery or promotion has prepared the ring.
  std::vector<std::function<void(Lsn EndOfLog)>> on_resume;

  std::vector<XLogRecord> initial_records;
  Lsn start_lsn;  // the end of the last of them
};

// In the order in which they were built, so a primary comes before its standby.
std::span<Server* const> servers_of(const sim::System& system);

// System::add_bound(), unless the system has that bound already.
void add_bound_once(sim::System& system, std::string text);

}  // namespace walsim::model
