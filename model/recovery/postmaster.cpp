#include "model/recovery/postmaster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include "model/recovery/events.hpp"
#include "model/server/elog.hpp"
#include "sim/base/text.hpp"

namespace walsim::model {
namespace {

// A crash is a timeout, so that the server can come to rest before it.
constexpr sim::Timer kUptime{"the time until a crash", std::chrono::hours(1)};

// Neighbouring sectors as one range of LSNs.
std::string sectors_text(Lsn start, const std::vector<std::size_t>& sectors, Size sector_size) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < sectors.size(); first = ++last) {
    while (last + 1 < sectors.size() && sectors[last + 1] == sectors[last] + 1) ++last;
    ranges.push_back(fmt::format("{} to {}", to_string(start + sectors[first] * sector_size),
                                 to_string(start + (sectors[last] + 1) * sector_size)));
  }
  return sim::join(ranges, ", ");
}

void lose_unsynced_names(Server& server) {
  for (const auto& change : server.pg_wal.lose_unsynced_names()) {
    sim::note("lost", [&] { return "undoes " + to_string(change) + ", which was not synced"; });
    sim::report(UnsyncedLost{server, true});
  }
}

void lose_unsynced_writes(Server& server, Size sector_size) {
  const Geometry& geometry = server.config.geometry;
  const auto copy = [&](Page& to, const Page& from, std::size_t sector) {
    to.copy_from(from, sector * sector_size, (sector + 1) * sector_size);
  };
  const auto on_loss = [&](const WalFileName& name, const std::vector<std::size_t>& sectors) {
    sim::note("lost", [&] {
      const Lsn start = geometry.segment_start(geometry.XLogFromFileName(name));
      return fmt::format("leaves older bytes in {} at {}, which was not synced", to_string(name),
                         sectors_text(start, sectors, sector_size));
    });
    sim::report(UnsyncedLost{server, false});
  };
  server.pg_wal.lose_unsynced_writes({XLOG_BLCKSZ / sector_size, copy}, on_loss);
}

void crash(Server& server) {
  Postmaster& postmaster = *server.postmaster;
  const CrashPlan& plan = postmaster.plan;
  const ServerStatus status = postmaster.status.get();
  const bool power = plan.kind == CrashKind::power;
  sim::note("crash",
            [&] { return power ? "cuts the power" : "kills every process; the page cache stays"; });
  sim::report(ServerCrashed{server});

  if (power) lose_unsynced_names(server);
  if (power || status.fsync_failed) lose_unsynced_writes(server, plan.sector_size);
  sim::report(DiskSettled{server});
  for (sim::CellBase* cell : server.shared_memory) cell->reset();
  for (const auto& proc : server.procs) sim::restart(proc->procLatch.is_set.owner().value());
  for (const sim::ProcessId process : postmaster.adopted) sim::restart(process);
  postmaster.status.set({.pmState = plan.startup ? PMState::PM_STARTUP : PMState::PM_RUN,
                         .life = static_cast<std::uint16_t>(status.life + 1)});
  for (const auto& callback : postmaster.on_crash) callback();
}

void crash_at_any_time(Server& server) {
  const Postmaster& postmaster = *server.postmaster;
  const auto panicked = [&] { return postmaster.status.get().fsync_failed; };
  for (Size done = 0; done < postmaster.plan.crashes; ++done) {
    sim::at("up", done);
    sim::atomic({.operation = "crash", .ready = panicked, .timer = &kUptime, .idle = true},
                [&] { crash(server); });
  }
}

void StartupProcessMain(Backend& me) {
  Postmaster& postmaster = *me.server.postmaster;
  sim::scope([&] { postmaster.plan.startup(me); });
  postmaster.status.update([](ServerStatus& status) { status.pmState = PMState::PM_RUN; });
  sim::note("ready", [] { return "LOG:  database system is ready to accept connections"; });
}

void add_bounds(Server& server, const CrashPlan& plan) {
  const bool power = plan.kind == CrashKind::power;
  std::string text =
      fmt::format("at most {} {}{}", plan.crashes, power ? "power loss" : "process crash",
                  plan.crashes > 1 ? "es" : "");
  if (!server.prefix.empty()) text += " of " + server.prefix + "*";
  if (power || plan.failed_fsyncs) text += fmt::format(", sectors of {} bytes", plan.sector_size);
  server.system.add_bound(text);
  if (!plan.resume) server.system.add_bound("nothing runs after recovery (after_recovery=stop)");
  if (plan.failed_fsyncs) {
    add_bound_once(server.system,
                   "a failed fsync loses its writes at once, and never leaves them in the page "
                   "cache for a later power loss to take");
  }
}

}  // namespace

std::string to_string(const ServerStatus& status) {
  return fmt::format("{}, crashes so far: {}{}",
                     status.pmState == PMState::PM_RUN ? "PM_RUN" : "PM_STARTUP", status.life,
                     status.fsync_failed ? ", an fsync has failed" : "");
}

std::string to_string(const ControlFileData& control) {
  return fmt::format("checkpoint {}, redo {}", to_string(control.checkPoint),
                     to_string(control.redo));
}

Postmaster::Postmaster(Server& server, CrashPlan its_plan)
    : plan(std::move(its_plan)),
      status(server.system, server.prefix + "postmaster"),
      ControlFile(server.system, server.prefix + "pg_control",
                  {server.initial_records.front().inserted_at,
                   server.initial_records.front().inserted_at}) {
  server.keep_through_crashes(status);
  server.keep_through_crashes(ControlFile);
}

Postmaster& allow_crashes(Server& server, const CrashPlan& plan) {
  server.postmaster = &server.system.make<Postmaster>(server, plan);
  if (plan.kind == CrashKind::power || plan.failed_fsyncs) server.pg_wal.track_unsynced();
  if (plan.startup) server.startupProc = &server.spawn("startup", StartupProcessMain);
  server.postmaster->crasher =
      server.system.spawn(server.prefix + "crash", [&server] { crash_at_any_time(server); });
  add_bounds(server, plan);
  return *server.postmaster;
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
    const auto is_it = [&](const auto& proc) { return proc->procLatch.is_set.owner() == process; };
    if (process == server.postmaster->crasher || std::ranges::any_of(server.procs, is_it)) continue;
    server.postmaster->adopted.push_back(process);
    system.replace_body(process, [&server, body = system.body(process)] {
      sim::scope([&] { wait_to_be_forked(server, nullptr); });
      sim::scope(body);
    });
  }
}

std::uint16_t wait_to_be_forked(const Server& server, const PGPROC* proc) {
  const CrashPlan& plan = server.postmaster->plan;
  const sim::Cell<ServerStatus>& status = server.postmaster->status;
  const auto wanted = [&] {
    const ServerStatus& now = status.get();
    if (plan.startup && proc == server.startupProc) return now.pmState == PMState::PM_STARTUP;
    return now.pmState == PMState::PM_RUN && (plan.resume || now.life == 0);
  };
  return sim::atomic({.operation = "start", .cell = &status, .ready = wanted, .idle = true},
                     [&] { return status.get().life; });
}

void pg_fsync(Backend& me, const WalFile& file) {
  Postmaster* postmaster = me.server.postmaster;
  const auto fails = [&] {
    if (postmaster == nullptr || !postmaster->plan.failed_fsyncs ||
        me.life == postmaster->plan.crashes || sim::choose("does the fsync fail", 2) == 0) {
      return false;
    }
    postmaster->status.edit().fsync_failed = true;
    return true;
  };
  if (me.server.pg_wal.fsync(file, fails)) return;
  panic(
      me,
      fmt::format("could not fdatasync file \"{}\": Input/output error", to_string(file.opened_as)),
      Cause::environment);
}

}  // namespace walsim::model
