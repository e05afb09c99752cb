#include "real/judges/known_races.hpp"

#include <fmt/core.h>

#include "real/judges/written_wal.hpp"
#include "sim/native/call.hpp"

namespace walsim::real {
namespace {

using model::Lsn;

constexpr std::string_view kScanSlots = "ReplicationSlotsComputeRequiredLSN";
constexpr std::string_view kPublishMinimum = "XLogSetReplicationSlotMinimumLSN";

}  // namespace

// Only a slot that is made during the run can be behind a minimum that was published before.
void KnownRaces::joined(Process& process) {
  if (!run_.setup.needs_keepers()) return;
  for (const std::string_view function : {kScanSlots, kPublishMinimum})
    run_.probe(process, function, sim::native::Breakpoints::Times::always);
}

void KnownRaces::reached(Process& process, Address place) {
  const bool scans = run_.is_start_of(kScanSlots, process, place);
  if (!scans && !run_.is_start_of(kPublishMinimum, process, place)) return;
  publish(process);
  if (scans) scans_[&process] = run_.steps();
  if (!scans) publishing_[&process] = {process.tracee.function_arguments()[0]};
}

// A step may end between the call and its store.
void KnownRaces::stepped(Process& process) {
  if (!publishing_.contains(&process)) return;
  const bool may_be_inside =
      process.at == Process::At::breakpoint || (process.wait && process.wait->is_nap());
  if (!may_be_inside || !run_.is_inside(process, kPublishMinimum)) publish(process);
}

void KnownRaces::publish(const Process& process) {
  const auto call = publishing_.extract(&process);
  if (!call) return;
  const Lsn lsn = call.mapped();
  const Minimum last = std::exchange(minimums_[run_.node_of(process)->number], {lsn, run_.steps()});
  if (last.step <= scans_[&process] || !last.lsn.valid() || (lsn.valid() && lsn <= last.lsn))
    return;
  run_.note("slot-retains-wal/publish", [&] {
    return fmt::format("publishes the slots' minimum {} over {}, which came after its scan began",
                       to_string(lsn), to_string(last.lsn));
  });
  run_.suspect(Count::slot_minimum_late, {"slot-retains-wal"});
}

void KnownRaces::calling(Process& process) {
  if (run_.node_of(process)->disk) watch_installations(process);
  if (run_.setup.archive != Archive::restore) return;
  watch_replacements(process);
  watch_missing_files(process);
}

void KnownRaces::watch_missing_files(Process& process) {
  if (process.call == SYS_rename) missing_.erase(&process);
  if (missing_.empty() || !process.is_at_open() || run_.role_of(process) != kLogicalRole) return;
  const std::vector<std::string> paths = sim::native::Call::paths_of(process);
  for (const auto& [restorer, path] : missing_) {
    if (restorer->has_ended() || std::ranges::count(paths, path) == 0) continue;
    run_.suspect(Count::unlinked_before_rename, {"retained-wal-is-readable"}, run_.id_of(process));
  }
}

// The startup process tells only physical walsenders to open such a file again.
void KnownRaces::watch_replacements(Process& process) {
  if (process.call == SYS_unlink && run_.role_of(process) == "startup" &&
      run_.is_inside(process, "KeepFileRestoredFromArchive")) {
    const std::string& path = missing_[&process] = sim::native::Call::paths_of(process).front();
    replaced_.insert(sim::native::inode_at(run_.kernel().sandbox().home(), path));
  }
  const sim::native::OpenFile* file = sim::native::Call::file_of(process);
  if (process.call != SYS_pread64 || file == nullptr || !replaced_.contains(file->inode) ||
      run_.role_of(process) != kLogicalRole) {
    return;
  }
  run_.note(
      "replaced", [&] { return "reads the file that was " + file->name + " before the restore"; },
      &process);
  run_.suspect(Count::replaced_segment_read,
               {"retained-wal-is-readable", "no-unexpected-pageaddr", "read-returns-written-bytes"},
               run_.id_of(process));
}

void KnownRaces::sync_failed(const Process& process) {
  const auto found = installations_.find(&process);
  if (found != installations_.end()) unsynced_.insert(found->second.path);
}

void KnownRaces::watch_installations(Process& process) {
  const sim::native::OpenFile* file = sim::native::Call::file_of(process);
  for (auto& [installer, each] : installations_) {
    each.is_used |= installer != &process && process.is_at_write() && file != nullptr &&
                    file->path == each.path;
  }
  if (process.call == SYS_rename) {
    const std::string path = sim::native::Call::paths_of(process).back();
    installations_.erase(&process);
    if (segment_named(path.substr(path.find('/') + 1))) installations_[&process] = {path};
  } else if (!process.is_at_sync() && !process.is_at_open() &&
             !sim::native::Call::is_private(process)) {
    installations_.erase(&process);
  }
}

void KnownRaces::lost(const sim::native::Disk::Losses& losses) {
  for (const auto& loss : losses.names) {
    if (unsynced_.contains(loss.to)) run_.suspect(Count::failed_sync_ignored);
    const auto found = installations_.find(loss.author);
    if (found != installations_.end() && found->second.path == loss.to && found->second.is_used)
      run_.suspect(Count::rename_not_durable);
  }
}

void KnownRaces::logged(const Process& process, const LogLine& line) {
  if (line.text.ends_with("is shutting down") && process.name.starts_with("walsender for standby1"))
    refuser_ = process.parent;
  if (line.text.ends_with("reinitializing")) restarts_[&process] = false;
  if (line.text.ends_with("other active server processes") ||
      line.text.find("ready to accept") != std::string::npos)
    restarts_.erase(&process);
}

void KnownRaces::ended(const Process& process) {
  restarts_.erase(&process);
  const auto restart = restarts_.find(process.parent);
  const bool is_crash = run_.role_of(process) == "startup" ||
                        run_.role_of(process) == "checkpointer" || !WIFEXITED(process.status);
  if (restart != restarts_.end() && process.status != 0 && is_crash) restart->second = true;
}

// The postmaster overlooks a death while it still handles the crash before.
void KnownRaces::look_for_overlooked_death() {
  if (std::ranges::any_of(restarts_, [](const auto& each) { return each.second; }))
    run_.suspect(Count::crash_restart_hangs, {"no-deadlock", "shutdown-terminates"});
}

// A smart stop waits for a commit, which waits for a standby that the stop does not let in.
void KnownRaces::look_for_refused_standby() {
  const Node& node = run_.nodes[0];
  if (node.postmaster != refuser_ || !node.awaits_clients_leaving()) return;
  const auto awaits_standby = [&](const Process* each) {
    return each->parent == refuser_ && run_.is_inside(*each, "SyncRepWaitForLSN");
  };
  if (std::ranges::any_of(run_.kernel().living(), awaits_standby))
    run_.suspect(Count::standby_refused_in_stop, {"shutdown-terminates"});
}

// A switch record ends with its segment, and the WAL writer is asked for a page header more. It
// dies, or flushes just that, and then readers fail just behind the header.
bool KnownRaces::is_victim_of_switch(const Process& process) const {
  const model::Geometry& geometry = run_.setup.geometry;
  const Node& node = *run_.node_of(process);
  const auto has_said = [&](std::string_view words, Lsn lsn) {
    return run_.has_logged(process, fmt::format("{} {}", words, to_string(lsn))) ||
           run_.has_logged(process, fmt::format("{} {:X}/{:08X}", words, lsn.value >> 32U,
                                                lsn.value & UINT32_MAX));
  };
  return std::ranges::any_of(node.segments(), [&](const model::WalFileName& file) {
    const Lsn edge = geometry.segment_start(geometry.XLogFromFileName(file) + 1);
    const Lsn past_header = edge + model::SizeOfXLogLongPHD;
    const bool is_symptom = run_.role_of(process) != "walwriter"
                                ? has_said(" at", past_header) ||
                                      has_said("past end of generated WAL: requested", past_header)
                                : has_said("PANIC:  xlog write request", edge) ||
                                      (has_said("current position", edge) &&
                                       run_.has_logged(process, "Insert >= Write"));
    return is_symptom && ends_with_switch_record(
                             *node.read(file, {geometry.wal_segment_size - model::SizeOfXLogRecord,
                                               model::SizeOfXLogRecord}));
  });
}

}  // namespace walsim::real
