// A server as it is seen from outside: what it was set up with, and its positions, files and slots.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/wal/config.hpp"
#include "model/wal/page.hpp"
#include "model/wal/timeline.hpp"
#include "sim/process/cell.hpp"
#include "sim/process/system.hpp"

namespace walsim::model {

// A process's index in its server, in order of spawning.
enum class ProcNumber : std::uint32_t {};

enum class BackendType : std::uint8_t {
  backend,
  reader,      // a backend that follows the WAL
  lsn_waiter,  // a backend in WAIT FOR
  wal_writer,
  bg_writer,
  checkpointer,
  startup,
  postmaster,       // only on a server that the scenario stops
  physical_sender,  // walsenders come last, for is_walsender()
  logical_sender,
};

// What properties see of a PGPROC. It lives as long as its server.
struct ProcessView {
  [[nodiscard]] Size index() const { return static_cast<Size>(number); }
  [[nodiscard]] bool is_walsender() const { return type >= BackendType::physical_sender; }

  ProcNumber number;
  std::string name;
  BackendType type;
  sim::ProcessId id{};
  bool has_slot = false;
  bool on_demand = false;  // it does not start with the server
};

// What properties see of a replication slot. It lives as long as its server.
struct SlotView {
  std::string name;
  Size number;
  std::function<Lsn()> current_restart_lsn{};  // invalid while it holds no WAL
};

// What initdb left behind: a few small records at the start of one segment, all flushed.
struct InitialWal {
  SegNo segment{1};
  std::vector<XLogRecord> records{
      {.xl_tot_len = kCheckpointRecordSize, .kind = RecordKind::CHECKPOINT_SHUTDOWN}};
  std::size_t expected_files = 1;  // the most that a search may create, this one included
};

// How much of a server a model has, whatever its settings.
enum class ServerScope : std::uint8_t {
  processes,  // no WAL is written
  writing,    // WAL is written, but never read or recovered
  whole,
};

enum class CrashKind : std::uint8_t {
  process,  // shared memory is lost, and the page cache stays
  power,    // so is any part of what has not been synced
};

// The crashes that a server may suffer, at any step.
struct CrashPlan {
  [[nodiscard]] bool loses_writes() const { return kind == CrashKind::power || failed_fsyncs; }

  Size crashes = 1;  // at most
  CrashKind kind = CrashKind::power;
  Size sector_size = XLOG_BLCKSZ / 2;
  bool failed_fsyncs = false;
  bool resume = true;  // whether the server's processes run again
};

enum class SyncRepMode : std::uint8_t { WAIT_WRITE, WAIT_FLUSH, WAIT_APPLY };

enum class WaitLSNType : std::uint8_t {
  standby_replay,
  standby_write,
  standby_flush,
  primary_flush
};

// In the order of WaitLSNType, as WAIT FOR spells its modes.
inline constexpr std::array<std::string_view, 4> kWaitLSNModes{"standby_replay", "standby_write",
                                                               "standby_flush", "primary_flush"};

inline std::string_view to_string(WaitLSNType type) {
  return kWaitLSNModes.at(static_cast<std::size_t>(type));
}

enum class ShutdownMode : std::uint8_t { smart, fast };

// A primary's positions: CurrBytePos, logInsertResult, logWriteResult, logFlushResult,
// LogwrtRqst.Write and asyncXactLSN.
enum class Position : std::uint8_t {
  reserved,
  inserted,
  written,
  flushed,
  write_requested,
  async_committed,
};

// What a server undertakes, and properties hold it to. A design that undertakes something else
// than PostgreSQL says so here.
struct Promises {
  Position streams_to = Position::flushed;    // how far a primary's physical walsenders send
  const sim::Cell<Lsn>* confirmed = nullptr;  // if set, a standby uses received WAL only this far
  Size wakeup_steps = 0;                      // the most that a wakeup takes; 0 for any bound
};

class ServerView;

// Where a standby gets its WAL from, and what may become of it. It owns nothing that it points to.
struct StandbyRole {
  bool may_be_promoted = false;
  TimeLine last_timeline = kSecondTimeLine;  // the highest that it can come to
  ServerView* primary = nullptr;             // or the standby that feeds it; null for a script
  const ProcessView* walsender = nullptr;    // on that server
  std::span<const XLogRecord> script{};      // else all the WAL that it will be sent
  TimeLineHistory script_history{};
};

// All that properties see of a server. It enters servers_of() when it is made, so it must live as
// long as its system. Its functions take no step: they are for monitors.
class ServerView : sim::Pinned {
 public:
  virtual ~ServerView() = default;

  [[nodiscard]] bool has(BackendType type) const;

  // Whether the process has to wait for something before it begins.
  [[nodiscard]] bool starts_late(const ProcessView& process) const {
    return crash_plan || process.on_demand;
  }

  // The start of the checkpoint record that the log begins with, which is its own redo point.
  [[nodiscard]] Lsn first_checkpoint() const { return initial_records.front().inserted_at; }

  [[nodiscard]] virtual Lsn position(Position which) const = 0;
  [[nodiscard]] virtual bool ring_holds(Lsn lsn) const = 0;
  [[nodiscard]] virtual Size insertion_locks_held() const = 0;
  [[nodiscard]] virtual Size crashes_so_far() const = 0;

  // In order of name. `synced` is what no power loss can take, and needs track_unsynced().
  [[nodiscard]] virtual std::vector<WalFileName> segment_files() const = 0;
  [[nodiscard]] virtual Page page_in_file(const WalFileName& name, Lsn lsn, bool synced) const = 0;
  [[nodiscard]] virtual SegNo last_removed_segment() const = 0;
  virtual void track_unsynced() = 0;

  // These are for a standby.
  [[nodiscard]] virtual TimedPosition received() const = 0;
  [[nodiscard]] virtual Lsn received_unflushed() const = 0;  // kept only for waiters
  [[nodiscard]] virtual TimedPosition replayed() const = 0;
  [[nodiscard]] virtual TimeLineHistory history() const = 0;  // the newest that it has
  [[nodiscard]] virtual TimeLine promoted_to() const = 0;     // none until promotion has chosen it
  [[nodiscard]] virtual bool is_streaming() const = 0;
  [[nodiscard]] virtual bool promotion_requested() const = 0;
  [[nodiscard]] virtual bool in_recovery() const = 0;

  // Makes a crash reset the system's cells from number `first` on, other than those of pg_wal.
  virtual void add_to_shared_memory(std::size_t first) = 0;

  sim::System& system;
  const Config config;
  const std::string prefix;  // before the names of its cells and processes
  ServerScope scope = ServerScope::whole;
  std::vector<XLogRecord> initial_records;
  Lsn start_lsn;  // the end of the last of them

  std::vector<const ProcessView*> processes;  // by ProcNumber
  std::vector<const SlotView*> slot_views;
  std::optional<Size> max_slot_wal_keep_size;
  std::optional<CrashPlan> crash_plan;        // if it can crash
  std::optional<ShutdownMode> shutdown_mode;  // if the scenario stops it
  std::optional<SyncRepMode> sync_rep_mode;   // if commits wait for a standby
  std::optional<StandbyRole> standby_role;    // if it starts as a standby
  Promises promises;

  // Of the shared buffers, if it has any.
  Size buffers = 0;
  Size transactions = 0;

 protected:
  ServerView(sim::System& owner, const Config& settings, std::string name_prefix);
};

// In the order in which they were built, so a primary comes before its standby.
std::span<ServerView* const> servers_of(const sim::System& system);

}  // namespace walsim::model
