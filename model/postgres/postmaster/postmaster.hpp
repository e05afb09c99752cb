// postmaster/: the server's own processes, and the crashes and stops that end them all.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/postgres/access/xlog.hpp"

namespace walsim::model {

enum class PMState : std::uint8_t { PM_RUN, PM_STARTUP, PM_RECOVERY };

// What the kernel does with the dirty pages of a file whose fsync has failed.
enum class FsyncFailure : std::uint8_t {
  none,
  writes_dropped,   // the cache forgets them, so recovery reads what the disk has
  writes_stranded,  // the cache keeps them and never writes them, as Linux does
};

// What the postmaster knows. It outlives a crash.
struct ServerStatus {
  PMState pmState = PMState::PM_RUN;
  FsyncFailure fsync_failure = FsyncFailure::none;
  std::uint16_t life = 0;  // how many crashes there have been

  bool operator==(const ServerStatus&) const = default;
};

// pg_control fits a sector, so an update is one step and durable at once.
struct ControlFileData {
  Lsn checkPoint;
  Lsn redo;
  TimeLine ThisTimeLineID = kFirstTimeLine;  // of the checkpoint
  TimedPosition minRecoveryPoint{};

  bool operator==(const ControlFileData&) const = default;
  [[nodiscard]] auto fields() const {
    return std::tie(checkPoint, redo, ThisTimeLineID, minRecoveryPoint);
  }
};

std::string to_string(const ServerStatus& status);
std::string to_string(const ControlFileData& control);

// What only a server that can crash needs.
struct Postmaster {
  explicit Postmaster(Server& server);

  sim::Cell<ServerStatus> status;
  sim::Cell<ControlFileData> ControlFile;

  // These run inside the step that crashes, and may set any cell: to drop a connection, say.
  std::vector<std::function<void()>> on_crash;

  std::vector<sim::ProcessId> adopted;  // processes of the server that have no PGPROC
};

// A section under ControlFileLock, as one step. `cell` is the main thing that it changes.
template <class Block>
void under_control_file_lock(Backend& me, const sim::CellBase& cell, const Block& block) {
  const auto unlocked = [&] { return !me.server.ControlFileLock.cell().get(); };
  sim::atomic({.operation = "update", .cell = &cell, .ready = unlocked}, block);
}

// No step on a server that never crashes, as only recovery reads pg_control.
template <class Change>
void change_control_file(Backend& me, const Change& change) {
  if (me.server.postmaster == nullptr) return;
  sim::Cell<ControlFileData>& ControlFile = me.server.postmaster->ControlFile;
  under_control_file_lock(me, ControlFile, [&] { change(ControlFile.edit()); });
}

// Makes the system's cells and processes from these numbers on the server's own, however they were
// made: a crash resets the cells, unless they are durable, and ends the processes.
void adopt(Server& server, std::size_t first_cell, std::size_t first_process);

// A process's first step: it waits until the server has a use for it. Returns how often the
// server has crashed. `proc` is null for an adopted process.
std::uint16_t wait_to_be_forked(const Server& server, const PGPROC* proc);

extern const sim::Function<void(Backend& me)> WalWriterMain;
extern const sim::Function<void(Backend& me, Size count, Size distance)> CheckpointerMain;
extern const sim::Function<void(Backend& me, Size snapshots)> BackgroundWriterMain;
extern const sim::Function<void(Backend& me)> StartupProcessMain;
extern const sim::Function<void(Backend& me)> start_other_processes;
extern const sim::Function<void(Backend& me)> PostmasterStateMachine;
extern const sim::Function<void(Backend& me, bool (*is_meant)(const PGPROC& proc), Signal signal)>
    SignalChildren;
extern const sim::Function<void(Backend& me, bool (*is_meant)(const PGPROC& proc))>
    wait_for_children;

// Kinds of child. A process that a patch adds has no signals, and is none of them.
bool is_session(const PGPROC& proc);
bool stops_before_checkpoint(const PGPROC& proc);
bool is_checkpointer(const PGPROC& proc);
bool is_walsender(const PGPROC& proc);

}  // namespace walsim::model
