// postmaster/: the server's own processes, and the crashes that end them all.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/postgres/access/xlog.hpp"

namespace walsim::model {

enum class PMState : std::uint8_t { PM_RUN, PM_STARTUP };

struct ServerStatus {
  PMState pmState = PMState::PM_RUN;
  bool fsync_failed = false;
  std::uint16_t life = 0;  // how many crashes there have been

  bool operator==(const ServerStatus&) const = default;
};

// pg_control fits a sector, so an update is one step and durable at once.
struct ControlFileData {
  Lsn checkPoint;
  Lsn redo;

  bool operator==(const ControlFileData&) const = default;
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

// Makes the system's cells and processes from these numbers on the server's own, however they were
// made: a crash resets the cells, unless they are durable, and ends the processes.
void adopt(Server& server, std::size_t first_cell, std::size_t first_process);

// A process's first step: it waits until the server has a use for it. Returns the server's life.
std::uint16_t wait_to_be_forked(const Server& server, const PGPROC* proc);

extern const sim::Function<void(Backend& me)> WalWriterMain;
extern const sim::Function<void(Backend& me, Size count, Size distance)> CheckpointerMain;
extern const sim::Function<void(Backend& me)> StartupProcessMain;

}  // namespace walsim::model
