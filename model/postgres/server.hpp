// One server's shared memory and pg_wal.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/postgres/storage/ipc.hpp"
#include "model/wal/facts.hpp"
#include "sim/process/fs/filesystem.hpp"
#include "sim/process/global.hpp"

namespace walsim::model {

struct Postmaster;
struct Standby;
struct SyncRep;
struct WaitLSNState;

using WalDirectory = sim::FileSystem<WalFileName, Page>;

// Under insertpos_lck.
struct InsertPosition {
  BytePos CurrBytePos;
  BytePos PrevBytePos;

  bool operator==(const InsertPosition&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(CurrBytePos, PrevBytePos); }
};

// Reading it is a plain load. That is a step only where a promotion sets it.
struct InsertTimeLine {
  operator TimeLine() const {  // NOLINT(*-explicit-constructor)
    return shared != nullptr ? shared->load() : kFirstTimeLine;
  }

  const sim::Cell<TimeLine>* shared = nullptr;
};

// The WAL's shared memory: its positions, insertion locks and ring.
struct XLogCtlData {
  XLogCtlData(sim::System& system, const Config& config, const std::string& prefix);

  [[nodiscard]] Size XLogRecPtrToBufIdx(Lsn ptr) const { return ptr.page_number() % pages.size(); }

  // Makes the log end at `EndOfLog`, all flushed, in the part of `lastPage` before that. No step.
  void begin_at(const Geometry& geometry, Lsn lastRec, Lsn EndOfLog, const Page& lastPage);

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
  sim::Cell<Lsn> replicationSlotMinLSN;
  sim::Cell<Lsn> RedoRecPtr;

  // The ring. An xlblocks entry is the end of the page in that slot, or invalid.
  sim::CellArray<Page> pages;
  sim::CellArray<Lsn> xlblocks;
  sim::Cell<Lsn> InitializedUpTo;  // under WALBufMappingLock

  InsertTimeLine InsertTimeLineID;
};

enum class ReplicationKind : std::uint8_t { physical, logical };

// A slot in use. A walsender has its own from the start, and keeps it.
struct WalSnd {
  PGPROC* proc;
  ReplicationKind kind;
};

// The walsenders' shared memory.
struct WalSndCtlData {
  ConditionVariable wal_flush_cv;   // physical walsenders
  ConditionVariable wal_replay_cv;  // logical ones
  std::vector<WalSnd> walsnds{};
};

// A primary or a standby, made while the system is built. It owns its PGPROCs and slots, whose
// addresses never change, and none of the optional parts that it points to.
struct Server final : ServerView {
  Server(sim::System& owner, const Config& settings, const InitialWal& initial,
         std::string name_prefix = "");
  ~Server() override;

  // Adds a process. An ERROR that it does not catch ends it.
  PGPROC& spawn(const std::string& name, std::function<void(Backend&)> main,
                BackendType type = BackendType::backend);

  // System::make() for shared memory: a crash resets the object's cells, as it does those of the
  // server's own members and of its processes.
  template <class T, class... Args>
  T& ShmemInitStruct(Args&&... args) {
    const std::size_t first = system.cells().size();
    T& object = system.make<T>(std::forward<Args>(args)...);
    add_to_shared_memory(first);
    structs_.emplace_back(sim::detail::type_id<T>(), &object);
    return object;
  }

  // The first T that ShmemInitStruct() built for this server.
  template <class T>
  [[nodiscard]] T& shmem() const {
    return *static_cast<T*>(find_struct(sim::detail::type_id<T>()));
  }

  // Gives each of its processes a T of its own, as sim::global<T>().
  template <class T>
  void add_globals() {
    globals_.push_back([](sim::FunctionRef<void()> rest) {
      T variables;
      const sim::Global global(variables);
      rest();
    });
  }

  // For a cell that a patch makes, and that is no shared memory: a file, or a monitor's own.
  void keep_through_crashes(const sim::CellBase& cell) { durable_cells.push_back(&cell); }

  // A slot that holds all WAL from `start_lsn` on, or else one that has yet to be created.
  ReplicationSlot& add_slot(const std::string& name, bool exists = true);

  [[nodiscard]] bool stop_requested() const { return Shutdown != nullptr && Shutdown->get(); }

  [[nodiscard]] PGPROC& GetPGProcByNumber(ProcNumber number) const {
    return *procs[static_cast<std::size_t>(number)];
  }

  // The view, in view.cpp.
  [[nodiscard]] Lsn position(Position which) const override;
  [[nodiscard]] bool ring_holds(Lsn lsn) const override;
  [[nodiscard]] Size insertion_locks_held() const override;
  [[nodiscard]] Size crashes_so_far() const override;
  [[nodiscard]] std::vector<WalFileName> segment_files() const override;
  [[nodiscard]] Page page_in_file(const WalFileName& name, Lsn lsn, bool synced) const override;
  [[nodiscard]] SegNo last_removed_segment() const override;
  void track_unsynced() override;
  [[nodiscard]] TimedPosition received() const override;
  [[nodiscard]] Lsn received_unflushed() const override;
  [[nodiscard]] TimedPosition replayed() const override;
  [[nodiscard]] TimeLineHistory history() const override;
  [[nodiscard]] TimeLine promoted_to() const override;
  [[nodiscard]] bool is_streaming() const override;
  [[nodiscard]] bool promotion_requested() const override;
  [[nodiscard]] bool in_recovery() const override;
  void add_to_shared_memory(std::size_t first) override;

  const std::size_t first_cell = system.cells().size();
  std::vector<sim::CellBase*> shared_memory;
  std::vector<const sim::CellBase*> durable_cells;

  XLogCtlData XLogCtl;
  sim::Lock WALBufMappingLock;
  sim::Lock WALWriteLock;
  sim::Lock ControlFileLock;
  sim::Lock ReplicationSlotAllocationLock;  // only the checkpointer shares it, so a mutex is exact
  SharedLWLock ReplicationSlotControlLock;
  WalSndCtlData WalSndCtl;
  WalDirectory pg_wal;

  std::vector<std::unique_ptr<PGPROC>> procs;
  std::vector<std::unique_ptr<ReplicationSlot>> slots;
  PGPROC* walwriterProc = nullptr;
  PGPROC* checkpointerProc = nullptr;
  PGPROC* startupProc = nullptr;
  Postmaster* postmaster = nullptr;      // null if the server never crashes
  Standby* standby = nullptr;            // if it started in standby mode
  SyncRep* sync_rep = nullptr;           // if it has a synchronous standby
  WaitLSNState* waitLSNState = nullptr;  // if any of its backends uses WAIT FOR
  sim::Cell<bool>* Shutdown = nullptr;   // if the scenario stops it: whether it has asked yet

  // These run inside the step in which recovery has prepared the ring.
  std::vector<std::function<void(Lsn EndOfLog)>> on_resume;

  // These run for each process and each slot that is added from now on.
  std::vector<std::function<void(PGPROC&)>> on_new_process;
  std::vector<std::function<void(ReplicationSlot&)>> on_new_slot;

 private:
  [[nodiscard]] void* find_struct(std::size_t type) const;
  void with_globals(std::size_t first, sim::FunctionRef<void()> main) const;

  std::vector<std::pair<std::size_t, void*>> structs_;
  std::vector<void (*)(sim::FunctionRef<void()>)> globals_;
};

}  // namespace walsim::model
