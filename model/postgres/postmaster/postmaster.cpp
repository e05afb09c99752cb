// postmaster/postmaster.c: which processes a server has after a crash.
#include "model/postgres/postgres.hpp"

#include <set>

namespace walsim::model {

Postmaster::Postmaster(Server& server)
    : status(server.system, server.prefix + "postmaster"),
      ControlFile(server.system, server.prefix + "pg_control",
                  {server.initial_records.front().inserted_at,
                   server.initial_records.front().inserted_at}) {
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

// A primary's startup process runs alone. A standby's runs beside the others.
std::uint16_t wait_to_be_forked(const Server& server, const PGPROC* proc) {
  const sim::Cell<ServerStatus>& status = server.postmaster->status;
  const bool runs_alone = server.standby == nullptr && proc == server.startupProc;
  const auto wanted = [&] {
    const ServerStatus& now = status.get();
    if (runs_alone) return now.pmState == PMState::PM_STARTUP;
    return now.pmState == PMState::PM_RUN && (server.crash_plan->resume || now.life == 0);
  };
  return sim::atomic({.operation = "start", .cell = &status, .ready = wanted, .idle = true},
                     [&] { return status.get().life; });
}

std::string to_string(const ServerStatus& status) {
  return fmt::format("{}, crashes so far: {}{}",
                     status.pmState == PMState::PM_RUN ? "PM_RUN" : "PM_STARTUP", status.life,
                     status.fsync_failed ? ", an fsync has failed" : "");
}

std::string to_string(const ControlFileData& control) {
  return fmt::format("checkpoint {}, redo {}", to_string(control.checkPoint),
                     to_string(control.redo));
}

}  // namespace walsim::model
