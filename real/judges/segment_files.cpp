#include "real/judges/segment_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/syscall.h>

#include "sim/native/call.hpp"

namespace walsim::real {
namespace {

using sim::native::OpenFile;

constexpr std::string_view kReadFunction = "WALRead";

std::string file_name(const OpenFile& file) { return file.name.substr(kWalFolder.size()); }

bool is_for_reading(const OpenFile& file) { return (file.flags & O_ACCMODE) == O_RDONLY; }

bool has_fsync(const Setup& setup) {
  const auto found = setup.server_settings.find("fsync");
  try {
    return found == setup.server_settings.end() || std::get<bool>(sim::flag().parse(found->second));
  } catch (const sim::InputError& error) {
    throw sim::InputError(fmt::format("fsync: {}", error.what()));
  }
}

}  // namespace

SegmentFiles::SegmentFiles(ServerRun& run, Wakeups& wakeups)
    : written(run.setup.geometry), run_(run), wakeups_(wakeups), has_fsync_(has_fsync(run.setup)) {
  if (run.setup.checks("no-stale-fd") && !run.server.code.function(kReadFunction)) {
    throw sim::InputError(fmt::format(
        "no-stale-fd needs the function {}, which this build does not export", kReadFunction));
  }
}

void SegmentFiles::joined(Process& process) {
  run_.probe(process, kReadFunction, sim::native::Breakpoints::Times::always);
}

void SegmentFiles::read_back(const Node& node) {
  for (const model::WalFileName& name : node.segments())
    written.replace(run_.setup.geometry.XLogFromFileName(name), [&] { return *node.read(name); });
}

void SegmentFiles::reached(Process& process, Address place) {
  if (!run_.is_start_of(kReadFunction, process, place)) return;
  const sim::native::Arguments arguments = process.tracee.function_arguments();
  requests_[&process] = {{arguments[1], arguments[3]}, {arguments[2]}};
}

std::optional<SegNo> SegmentFiles::segment_of(const OpenFile* file) const {
  const auto name = file != nullptr ? segment_named(file->name) : std::nullopt;
  return name ? std::optional(run_.setup.geometry.XLogFromFileName(*name)) : std::nullopt;
}

void SegmentFiles::calling(Process& process) {
  if (process.call == SYS_openat && requests_.contains(&process)) {
    run_.note("no-stale-fd/open",
              [&] { return "opens " + sim::native::Call::target(run_.kernel(), process); });
  }
  if (process.call == SYS_rename || process.call == SYS_unlink) {
    if (!segment_named(sim::native::Call::target(run_.kernel(), process))) return;
    run_.count(Count::segment_removed);
    run_.note("remove", [&] {
      return (process.call == SYS_rename ? "recycles " : "removes ") +
             sim::native::Call::target(run_.kernel(), process);
    });
  }
  const bool writes = process.is_at_write() && run_.node_of(process)->number == 0;
  const bool syncs = process.is_at_sync() && run_.node_of(process)->number == 0;
  const bool reads =
      process.call == SYS_pread64 || process.call == SYS_preadv || process.call == SYS_read;
  const auto segno =
      writes || syncs || reads ? segment_of(process.file(process.arguments[0])) : std::nullopt;
  if (!segno) return;
  if (syncs) sync(*segno);
  if (writes) write(process, *segno);
  if (reads && run_.role_of(process) != "startup") read(process, *segno);
}

void SegmentFiles::write(Process& process, SegNo segno) {
  if (process.call != SYS_pwrite64 && process.call != SYS_pwritev) {
    throw sim::InputError(process.name +
                          " writes WAL at no given offset, which walsim cannot follow");
  }
  const Lsn start = run_.setup.geometry.segment_start(segno) + process.arguments[3];
  const std::string bytes = sim::native::Call::bytes_to_write(process);
  written.write(start, bytes);
  run_.note("write", [&] {
    return fmt::format("writes the pages from {} to {}", to_string(start),
                       to_string(start + bytes.size()));
  });
  const bool is_synced = !has_fsync_ || (process.file(process.arguments[0])->flags & O_DSYNC) != 0;
  if (is_synced) written.sync(segno, run_.now());
  wakeups_.wrote(process, start + bytes.size(), is_synced);
}

void SegmentFiles::sync(SegNo segno) {
  if (!written.sync(segno, run_.now())) return;
  run_.note("sync", [] { return "syncs what has been written"; });
  wakeups_.synced();
}

void SegmentFiles::read(Process& process, SegNo segno) {
  const model::Geometry& geometry = run_.setup.geometry;
  const auto [descriptor, buffer, count, offset, unused, also_unused] = process.arguments;
  const auto request = requests_.find(&process);
  const bool is_asked = process.call == SYS_pread64 && request != requests_.end() &&
                        request->second.buffer.contains(buffer);
  const Lsn wanted =
      is_asked ? request->second.start + (buffer - request->second.buffer.start) : Lsn{};
  if (!is_asked || geometry.XLogSegmentOffset(wanted) != offset)
    return run_.count(Count::read_not_judged);
  if (!request->second.buffer.contains(buffer + count)) requests_.erase(request);

  run_.count(Count::page_left_ring);
  const std::string opened = file_name(*process.file(descriptor));
  run_.note(
      "read",
      [&] {
        return fmt::format("reads {} through its descriptor on {}", to_string(wanted), opened);
      },
      &process);
  if (geometry.XLByteToSeg(wanted) == segno) return;
  run_.violate("no-stale-fd", run_.id_of(process),
               fmt::format("{} reads {}, which is in segment {}, through a descriptor opened on {}",
                           process.name, to_string(wanted), to_string(geometry.XLByteToSeg(wanted)),
                           opened));
}

// A process needs one descriptor to write WAL, and one for the reader that it has at work.
void SegmentFiles::check_for_leaks(const std::vector<const Process*>& idle) {
  for (Process* process : run_.kernel().living()) {
    std::vector<std::string> for_reading;
    std::vector<std::string> for_writing;
    for (const auto& [number, file] : process->files) {
      if (segment_of(file.get()))
        (is_for_reading(*file) ? for_reading : for_writing).push_back(file_name(*file));
    }
    const bool is_idle = std::ranges::count(idle, process) > 0;
    const bool reads_too_many = for_reading.size() > (is_idle ? 0 : 1);
    if (!run_.is_server(*process) || (!reads_too_many && for_writing.size() <= 1)) continue;
    run_.violate("no-fd-leak", run_.id_of(*process),
                 fmt::format("{} {} with descriptors for {} still open on {}", process->name,
                             is_idle ? "is idle" : "waits", reads_too_many ? "reading" : "writing",
                             sim::join(reads_too_many ? for_reading : for_writing, " and ")));
  }
}

}  // namespace walsim::real
