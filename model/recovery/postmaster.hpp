// postmaster/postmaster.c: a crash ends all of a server's processes, and they begin again.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/server/backend.hpp"

namespace walsim::model {

enum class CrashKind : std::uint8_t {
  process,  // shared memory is lost, and the page cache stays
  power,    // so is any part of what has not been synced
};

struct CrashPlan {
  Size crashes = 1;  // at most
  CrashKind kind = CrashKind::power;
  Size sector_size = XLOG_BLCKSZ / 2;
  bool failed_fsyncs = false;
  bool resume = true;  // whether the server's processes run again

  // Runs alone after each crash. Without it, all processes begin again at once.
  std::function<void(Backend&)> startup{};
};

enum class PMState : std::uint8_t { PM_RUN, PM_STARTUP };

struct ServerStatus {
  PMState pmState = PMState::PM_RUN;
  bool fsync_failed = false;
  std::uint16_t life = 0;  // how many crashes there have been

  bool operator==(const ServerStatus&) const = default;
};

std::string to_string(const ServerStatus& status);

// pg_control fits a sector, so an update is one step and durable at once.
struct ControlFileData {
  Lsn checkPoint;
  Lsn redo;

  bool operator==(const ControlFileData&) const = default;
};

std::string to_string(const ControlFileData& control);

// What only a server that can crash needs.
struct Postmaster {
  Postmaster(Server& server, CrashPlan its_plan);

  const CrashPlan plan;
  sim::Cell<ServerStatus> status;
  sim::Cell<ControlFileData> ControlFile;

  // These run inside the step that crashes, and may set any cell: to drop a connection, say.
  std::vector<std::function<void()>> on_crash;

  sim::ProcessId crasher{};
  std::vector<sim::ProcessId> adopted;  // processes of the server that have no PGPROC
};

// Adds a process that crashes `server` between any two steps. Call it once, at set-up.
Postmaster& allow_crashes(Server& server, const CrashPlan& plan);

// Makes the system's cells and processes from these numbers on the server's own, however they were
// made: a crash resets the cells, unless they are durable, and ends the processes.
void adopt(Server& server, std::size_t first_cell, std::size_t first_process);

// A process's first step: it waits until the server has a use for it. Returns the server's life.
std::uint16_t wait_to_be_forked(const Server& server, const PGPROC* proc);

// fsync() of a segment. A failure is a PANIC, which the postmaster answers with a crash.
void pg_fsync(Backend& me, const WalFile& file);

}  // namespace walsim::model
