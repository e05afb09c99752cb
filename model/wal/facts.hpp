// What a server tells properties, goals and counters. It never learns what they make of it.
#pragma once

#include <string>
#include <vector>

#include "model/wal/data_page.hpp"
#include "model/wal/view.hpp"
#include "sim/process/fs/file.hpp"

namespace walsim::model {

using WalFile = sim::Descriptor<WalFileName>;
using WaitList = sim::Cell<std::vector<ProcNumber>>;

// Which check of a page's header has failed.
enum class PageFlaw : std::uint8_t { magic, info_bits, pageaddr, timeline };

// Why an error was raised, by which properties tell a bug from bad luck.
enum class Cause : std::uint8_t {
  impossible,      // a PANIC, or an ERROR that correct code never raises
  unreadable_wal,  // the WAL at `lsn` is gone or invalid
  unflushed_wal,   // a client wants to stream from `lsn`, which is past the flush position
  environment,     // a fault of the operating system or a client
};

// What ereport() throws.
struct Error {
  Cause cause;
  std::string message;  // in PostgreSQL's words
  Lsn lsn{};
  bool segment_removed = false;  // a checkpoint has taken the WAL, or invalidated its slot
};

// Which shared buffer a fact is about.
struct BufferTag {
  Size buf_id;
  std::string name;
};

// A fact lasts only while it is being reported, and so may what it refers to: copy what you keep.
namespace fact {

// Whose fact it is.
struct Origin {
  const ServerView& server;
  const ProcessView& process;
  std::uint16_t life;  // how often the server had crashed when the process began
};

// Reported just before an error is thrown.
struct ErrorRaised : Origin {
  const Error& error;
};

// Writing.

// Space has been reserved for a record, whose content is now settled.
struct RecordReserved : Origin {
  const XLogRecord& record;
  Lsn end;
};

// An insert, write, flush, receive or replay position has been stored.
struct PositionPublished : Origin {};

// The process has refreshed its private copies.
struct PositionsRefreshed : Origin {
  Lsn write{};
  Lsn flush{};
};

// One pwrite() from the ring.
struct WalWritten : Origin {
  Lsn start;
  Size count;
};

// A segment has been written to its end, and synced.
struct SegmentFinished : Origin {
  bool while_inserting;
};

struct RingPageInitialized : Origin {};
struct SegmentZeroed : Origin {};

// A checkpoint has renamed or unlinked a segment's file.
struct SegmentRemoved : Origin {
  SegNo segno;
  bool recycled;
};

// The client has been told that the commit whose record ends at `end` succeeded.
struct CommitAcknowledged : Origin {
  Lsn end;
};

// The same with a warning, as the client has cancelled the commit's wait for the standby.
struct CommitWaitCancelled : Origin {
  Lsn end;
};

// The WAL writer's sleep has ended without a wakeup.
struct WalWriterTimedOut : Origin {
  sim::Timer timeout;
};

// Reading.

struct FileOpened : Origin {};
struct FileClosed : Origin {};

// The process holds `known` descriptors in its variables, and is not about to open or close one.
struct DescriptorsCounted : Origin {
  int known;
  int open = 0;
};

// A reader is about to fetch these bytes, from wherever its read path finds them.
struct WalWanted : Origin {
  Lsn start;
  Size count;
};

// WALReadFromBuffers() served `count` bytes, which may be none.
struct RingRead : Origin {
  Size count;
};

// WALReadFromBuffers() has copied from a slot that held `page` when it last looked.
struct RingPageCopied : Origin {
  Lsn page;
};

// One pread() of `count` bytes that were meant to be the WAL at `start`.
struct FileRead : Origin {
  WalFile file;
  Lsn start;
  Size count;
};

struct PageRejected : Origin {
  Lsn page;
  PageFlaw flaw;
  const std::string& message;
};

// XLogReadRecord() has found `record` at `lsn`, and all its checks passed.
struct RecordAccepted : Origin {
  Lsn lsn;
  const XLogRecord& record;
};

// Sending and waking.

// A walsender hands its client the WAL up to `end`: `bytes` if physical, else decoded changes.
struct WalSent : Origin {
  Lsn end;
  const WalImage* bytes;
  TimeLine tli = kFirstTimeLine;
};

// A walsender has found that WAL does not reach `wanted`, and is about to sleep.
struct WalSenderCaughtUp : Origin {
  Lsn wanted;
};

// A walsender can send from `from` on: it has started late, its client reads again, or it has taken
// all replies.
struct WalSenderAttends : Origin {
  Lsn from;
};

// A walsender's client has stopped reading.
struct ClientStalled : Origin {};

// WalSndWakeup() has done all that it is going to for these kinds of walsender.
struct WalSendersWoken : Origin {
  bool physical;
  bool logical;
};

// The process is about to set the latch of `target`.
struct WakeupSent : Origin {
  const ProcessView& target;
};

// A broadcast has taken its first waiter off the list.
struct BroadcastBegun : Origin {};
struct BroadcastEnded : Origin {};

// A backend has seen SYNC_REP_WAIT_COMPLETE, and goes on without the lock.
struct SyncRepWaiterReleased : Origin {
  bool detached;  // from the queue, as far as the backend can see
};

// Slots.

// A new slot is about to try positions, and promises nothing yet.
struct SlotCreated : Origin {
  const SlotView& slot;
};

// The slot has its position, newly reserved or read from disk, and its owner may rely on it.
struct SlotEstablished : Origin {
  const SlotView& slot;
};

// The slot's restart_lsn has moved, in memory.
struct SlotAdvanced : Origin {
  const SlotView* slot = nullptr;
  bool logical = false;
};

// A checkpoint gives up the slot's WAL: it invalidates the slot, or ends its owner in order to.
struct SlotCondemned : Origin {
  const SlotView& slot;
  Lsn restart_lsn;
};

// Crashes and recovery.

// Shared memory and the disk are still as they were.
struct ServerCrashed {
  const ServerView& server;
};

// A power loss has taken something that was not synced.
struct UnsyncedLost {
  const ServerView& server;
  bool directory_change;  // else sectors
};

// Later in the step of ServerCrashed: pg_wal is now as recovery will find it.
struct DiskSettled {
  const ServerView& server;
};

// Crash recovery redoes `record`, found at `lsn`, after the one at `previous`, if any.
struct RecordReplayed : Origin {
  Lsn lsn;
  Lsn previous;
  const XLogRecord& record;
};

// Recovery has redone every record up to `end`, which is invalid if it could not begin.
struct RedoDone : Origin {
  Lsn end;
};

// The log goes on at `EndOfLog`. From `redone` up to there lies the first part of a broken record.
struct WalResumed : Origin {
  Lsn redone;
  Lsn EndOfLog;
  TimeLine tli = kFirstTimeLine;
};

// Stops.

struct StopRequested : Origin {};

// A walsender exits for a stop, and its client has the WAL up to `sent`.
struct WalSenderDone : Origin {
  Lsn sent;
};

// Every process has exited.
struct ServerStopped : Origin {};

// WAIT FOR.

// The part that all facts about one wait share.
struct LSNWait : Origin {
  WaitLSNType type;
  Lsn target;
};

struct LSNWaitBegun : LSNWait {};

struct LSNWaitEnded : LSNWait {
  bool reached;  // else the waiter says that recovery ended first
};

// WaitLSNWakeup() has done all that it is going to.
struct LSNWaitersWoken : Origin {
  WaitLSNType type;
};

// Standbys.

// The walreceiver has written `count` bytes to pg_wal, or erased what lay there.
struct StandbyWalChanged : Origin {
  Size count;
  bool erased;
};

// The startup process has redone `record`, and published the new replay position.
struct StandbyReplayed : Origin {
  const XLogRecord& record;
  TimedPosition before;
  TimedPosition after;
};

// The startup process cannot use WAL that the walreceiver has just flushed.
struct StreamedWalInvalid : Origin {
  const std::string& message;
};

// The startup process has read `page` from `file`.
struct StandbyPageRead : Origin {
  WalFile file;
  Lsn page;
};

// The walreceiver has sent a reply only because wal_receiver_status_interval has passed.
struct StatusRepeated : Origin {};

// Promotion has settled on `EndOfLog` as the end of the old timeline.
struct TimeLineEnded : Origin {
  Lsn EndOfLog;
};

// Shared buffers.

// `count` read-modify-write instructions on a buffer's state, as if no compare-and-swap failed.
struct BufferAtomics {
  enum class Purpose : std::uint8_t { pin, content_lock, upgrade, dirty, header_lock };
  Purpose purpose;
  unsigned count;
};

// A whole page has been copied to private memory, to be written out or logged.
struct DataPageCopied : Origin {};

// A content lock has been taken, upgraded or released.
struct ContentLockChanged : Origin {
  const BufferTag& buffer;
  BufferLockMode from;
  BufferLockMode to;
  bool during_io = false;
};

// The process is about to sleep in the queue of a content lock.
struct ContentLockAwaited : Origin {
  BufferLockMode mode;
};

struct HintSet : Origin {};

// The record at `start` holds `image`, and its CRC was computed from `checksummed`.
struct PageImageLogged : Origin {
  const BufferTag& buffer;
  sim::Hash checksummed;
  const DataPage& image;
  Lsn start;
};

struct DeleteLogged : Origin {
  TransactionId xid;
  Lsn end;
};

struct CommitLogged : Origin {
  TransactionId xid;
  Lsn end;
};

// A transaction has waited for another's change to a tuple.
struct TransactionAwaited : Origin {};

struct DataPageWritten : Origin {
  const BufferTag& buffer;
  const DataPage& page;
  bool has_checksum;
};

struct DataPageRead : Origin {};

// Sleepers. In all of these the whole system is at rest.

struct WalSenderAsleep : Origin {
  Lsn wanted;              // the WAL that it waits for
  TimeLine cascading_on;   // the timeline that it sends, if it takes its server to be in recovery
  const WaitList* joined;  // null if it joined none
  sim::Timer timeout;
  Lsn flush_wanted{};  // if it also waits for the flush position to get there
};

// A process sleeps until a counter, which stands at `value`, reaches `wanted`.
struct CounterAwaited : Origin {
  Size wanted;
  Size value;
  const WaitList* joined;
};

struct LSNWaiterAsleep : LSNWait {
  bool in_heap;
};

struct WalWriterAsleep : Origin {
  sim::Timer timeout;
};

// A backend sleeps until the standby has got to `lsn`.
struct SyncRepWaiterAsleep : Origin {
  Lsn lsn;
  Lsn confirmed;
};

// The startup process sleeps until the stream of `wanted.tli` reaches `wanted.lsn`.
struct StartupAwaitsStream : Origin {
  TimedPosition wanted;
  bool walreceiver_stopped;
};

// The startup process has lost its stream, and waits for wal_retrieve_retry_interval to pass.
struct StartupAwaitsRetry : Origin {};

struct WalReceiverAsleep : Origin {
  bool reply_requested;
};

// A process that syncs received WAL.
struct FlusherAsleep : Origin {
  Lsn written;
  Lsn synced;
};

// A scripted primary has sent all that it was asked for, of the WAL up to `end`.
struct ScriptAwaitsRequest {
  Lsn end;
};

struct ContentLockWaiterAsleep : Origin {
  const BufferTag& buffer;
  BufferLockMode mode;
  LockCounts holders;
};

}  // namespace fact

}  // namespace walsim::model
