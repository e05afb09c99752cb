// storage/buffer/bufmgr.c: the shared buffers of one table and of its free space map. Each block
// has a buffer of its own, so there is no mapping table.
#pragma once

#include <fmt/core.h>

#include <deque>
#include <optional>

#include "model/postgres/backend.hpp"

namespace walsim::model {

// The table that the buffers hold.
struct BufferConfig {
  Size heap_pages = 1;
  Size tuples_per_page = 1;
  bool hinted = false;  // whether its tuples start with HEAP_XMIN_COMMITTED
  bool data_checksums = true;
};

// BufferDesc.state. Holding BM_LOCKED is a single step, so that bit is not here.
struct BufferState {
  std::uint16_t refcount = 0;
  LockCounts lock{};
  bool BM_VALID = true;
  bool BM_DIRTY = false;
  bool BM_JUST_DIRTIED = false;  // unused since 19
  bool BM_IO_IN_PROGRESS = false;
  bool BM_LOCK_HAS_WAITERS = false;
  bool BM_LOCK_WAKE_IN_PROGRESS = false;

  bool operator==(const BufferState&) const = default;
};

// An entry in the queue of a content lock.
struct LockWaiter {
  ProcNumber proc{};
  BufferLockMode lwWaitMode{};

  bool operator==(const LockWaiter&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(proc, lwWaitMode); }
};

std::string to_string(const BufferState& state);
std::string to_string(const LockWaiter& waiter);

// A buffer, with its page and that page's block on disk. The pool owns it.
struct BufferDesc : BufferTag {
  BufferDesc(sim::System& system, BufferTag tag, const DataPage& contents);

  sim::Cell<BufferState> state;
  sim::Cell<std::vector<LockWaiter>> lock_waiters;
  sim::Cell<DataPage> page;
  sim::Cell<DataPage> on_disk;
};

// A transaction's entry in the commit log.
struct XactStatus {
  bool committed = false;
  Lsn group_lsn{};  // only an asynchronous commit leaves one

  bool operator==(const XactStatus&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(committed, group_lsn); }
};

struct BufferUser;

// The buffers and the commit log. It is the server's shmem<BufferPool>().
struct BufferPool : sim::Pinned {
  // Every page starts in its buffer, clean, and older than the last checkpoint.
  BufferPool(Server& its_server, const BufferConfig& settings, Size processes, Size transactions);

  // Adds a process that uses the buffers.
  void spawn(const std::string& name, std::function<void(BufferUser&)> main);

  [[nodiscard]] BufferDesc& fsm() { return buffers.back(); }
  [[nodiscard]] sim::Cell<XactStatus>& status(TransactionId xid) {
    return pg_xact[static_cast<Size>(xid) - 1];
  }

  Server& server;
  const BufferConfig config;
  std::deque<BufferDesc> buffers;   // the table's blocks, then that of the free space map
  sim::CellArray<bool> semaphores;  // by ProcNumber
  sim::CellArray<XactStatus> pg_xact;
  sim::Cell<Lsn> RedoRecPtr;
};

// A process that uses shared buffers. It locks one at a time.
struct BufferUser {
  Backend& backend;
  BufferPool& pool;
  sim::Private<BufferLockMode> lockmode{"lockmode"};
};

using AtomicsFor = fact::BufferAtomics::Purpose;

extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> ReadBuffer;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> ReleaseBuffer;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> MarkBufferDirty;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> GetVictimBuffer;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> InvalidateVictimBuffer;
extern const sim::Function<void(BufferUser& me)> CheckPointBuffers;
extern const sim::Function<void(BufferUser& me)> BgBufferSync;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> SyncOneBuffer;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> FlushBuffer;
extern const sim::Function<Lsn(BufferDesc& buf)> BufferGetLSN;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> WaitIO;
extern const sim::Function<bool(BufferUser& me, BufferDesc& buf, bool forInput)>
    StartSharedBufferIO;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> TerminateBufferIO;
extern const sim::Function<unsigned(BufferDesc& buf)> UnlockBufHdr;
extern const sim::Function<std::optional<DataPage>(BufferUser& me, BufferDesc& buf)>
    PageSetChecksum;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> smgrread;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf,
                                const std::optional<DataPage>& copy)>
    smgrwrite;

extern const sim::Function<void(BufferUser& me, BufferDesc& buf, BufferLockMode mode)>
    BufferLockAcquire;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> BufferLockUnlock;
extern const sim::Function<bool(BufferUser& me, BufferDesc& buf, BufferLockMode mode)>
    BufferLockAttempt;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf, BufferLockMode mode)>
    BufferLockQueueSelf;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> BufferLockDequeueSelf;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf, bool wake_exclusive)>
    BufferLockWakeup;
extern const sim::Function<std::optional<bool>(BufferLockMode mode, const BufferState& lockstate)>
    BufferLockProcessRelease;
extern const sim::Function<bool(BufferUser& me, BufferDesc& buf)> SharedBufferBeginSetHintBits;
extern const sim::Function<void(const BufferUser& me)> PGSemaphoreLock;
extern const sim::Function<void(const BufferUser& me, ProcNumber proc)> PGSemaphoreUnlock;

// Records that the process now holds the lock in `mode`, and tells traces and properties. No step.
void now_holds(BufferUser& me, const BufferDesc& buf, BufferLockMode mode, bool during_io = false);

// What goes into a record, and the CRC that goes with it.
struct PageImage {
  sim::Private<sim::Hash> rdata_crc{"rdata_crc"};
  sim::Private<DataPage> page{"page image"};
};

extern const sim::Function<bool(BufferUser& me, BufferDesc& buf)> BufferBeginSetHintBits;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> MarkBufferDirtyHint;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf)> MarkSharedBufferDirtyHint;
extern const sim::Function<Lsn(BufferUser& me, BufferDesc& buf)> BufferGetLSNAtomic;
extern const sim::Function<Lsn(BufferUser& me, BufferDesc& buf)> XLogSaveBufferForHint;
extern const sim::Function<Lsn(BufferUser& me, BufferDesc& buf, RecordKind kind, Size bytes)>
    XLogInsertWithBuffer;
extern const sim::Function<Lsn(BufferUser& me, BufferDesc& buf, RecordKind kind, Size bytes)>
    XLogInsertWithImage;
extern const sim::Function<void(BufferUser& me, BufferDesc& buf, PageImage& image)>
    XLogRecordAssemble;

extern const sim::Function<void(BufferUser& me)> fsm_search;
extern const sim::Function<void(BufferUser& me)> fsm_set_and_search;
extern const sim::Function<void(BufferUser& me)> fsm_vacuum_page;
extern const sim::Function<void(const BufferUser& me, BufferDesc& buf, Size slot)> set_next_slot;

// One step: an atomic instruction on the buffer's state, or a compare-and-swap loop.
template <class Change>
auto update_state(BufferDesc& buf, AtomicsFor purpose, const Change& change) {
  return buf.state.update([&](BufferState& state) {
    sim::report(fact::BufferAtomics{purpose, 1});
    return change(state);
  });
}

// One step, from LockBufHdr() to UnlockBufHdr().
template <class Block>
auto with_header_lock(BufferDesc& buf, const Block& block) {
  return spinlocked(buf.state, [&] {
    sim::report(fact::BufferAtomics{AtomicsFor::header_lock, 1 + UnlockBufHdr(buf)});
    return block(buf.state.edit());
  });
}

// A sentence for traces, with the buffer's name in place of {}.
inline void note_buffer(std::string_view kind, const BufferDesc& buf, std::string_view sentence) {
  sim::note(kind, [&] { return fmt::format(fmt::runtime(sentence), buf.name); });
}

}  // namespace walsim::model
