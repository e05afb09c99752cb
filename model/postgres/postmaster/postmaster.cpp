// postmaster/postmaster.c: which processes a server has after a crash.
#include "model/postgres/postgres.hpp"

#include <array>
#include <set>

namespace walsim::model {

Postmaster::Postmaster(Server& server)
    : status(server.system, server.prefix + "postmaster"),
      ControlFile(server.system, server.prefix + "pg_control",
                  {server.first_checkpoint(), server.first_checkpoint()}) {
  server.keep_through_crashes(status);
  server.keep_through_crashes(ControlFile);
}

void adopt(Server& server, std::size_t first_cell, std::size_t first_process) {
  if (server.postmaster == nullptr) return;
  sim::System& system = server.system;
  std::set<const sim::CellBase*> settled(server.shared_memory.begin(), server.shared_memory.end());
  settled.insert(server.durable_cells.begin(), server.durable_cells.end());
  for (sim::CellBase* cell : system.cells().subspan(first_cell)) {
    if (!settled.contains(cell) && !server.pg_wal.owns(*cell)) server.shared_memory.push_back(cell);
  }
  for (const sim::ProcessId process : system.processes().subspan(first_process)) {
    if (std::ranges::count(server.processes, process, &ProcessView::id) > 0) continue;
    server.postmaster->adopted.push_back(process);
    system.replace_body(process, [&server, body = system.body(process)] {
      sim::scope([&] { wait_to_be_forked(server, nullptr); });
      sim::scope(body);
    });
  }
}

// After a crash the startup process runs alone at first. A standby has one from the start.
std::uint16_t wait_to_be_forked(const Server& server, const PGPROC* proc) {
  const sim::Cell<ServerStatus>& status = server.postmaster->status;
  const bool has_client =
      proc != nullptr && (proc->is_walsender() || proc->type == BackendType::reader ||
                          proc->type == BackendType::lsn_waiter);
  const auto wanted = [&] {
    const ServerStatus& now = status.get();
    if (proc == server.startupProc) {
      return server.standby != nullptr || now.pmState == PMState::PM_STARTUP;
    }
    if (now.pmState == PMState::PM_RECOVERY) return !has_client;
    return now.pmState == PMState::PM_RUN && (server.crash_plan->resume || now.life == 0);
  };
  return sim::atomic({.operation = "start", .cell = &status, .ready = wanted, .idle = true},
                     [&] { return status.get().life; });
}

// Lets the server's other processes begin, after a crash.
SIM_INLINE_FUNCTION(void, start_other_processes, Backend& me) {
  me.server.postmaster->status.update(
      [](ServerStatus& status) { status.pmState = PMState::PM_RUN; });
}

std::string to_string(const ServerStatus& status) {
  constexpr std::array kStates{"PM_RUN", "PM_STARTUP", "PM_RECOVERY"};
  return fmt::format("{}, crashes so far: {}{}", kStates.at(static_cast<Size>(status.pmState)),
                     status.life,
                     status.fsync_failure != FsyncFailure::none ? ", an fsync has failed" : "");
}

std::string to_string(const ControlFileData& control) {
  const TimedPosition& minimum = control.minRecoveryPoint;
  return fmt::format("checkpoint {}, redo {}{}", to_string(control.checkPoint),
                     to_string(control.redo),
                     minimum.lsn.valid() ? ", minRecoveryPoint " + to_string(minimum) : "");
}

}  // namespace walsim::model
