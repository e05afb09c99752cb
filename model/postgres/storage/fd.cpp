// storage/file/fd.c
#include "model/postgres/postgres.hpp"

namespace walsim::model {

// Nothing, if there is no such file.
SIM_INLINE_FUNCTION(std::optional<WalFile>, BasicOpenFile, Backend& me, const WalFileName& name) {
  const std::optional<WalFile> file = me.server.pg_wal.open(name);
  if (!file) return file;
  me.open_descriptors.modify([](int& count) { ++count; });
  sim::note("open", [&] { return "opens " + to_string(name); });
  sim::report(FileOpened{me});
  return file;
}

// One write of the WAL in [from, upto), out of `source` or else out of the ring. Returns where it
// got to.
SIM_INLINE_FUNCTION(Lsn, pg_pwrite, Backend& me, const WalFile& fd, const WalImage* source,
                    Lsn from, Lsn upto) {
  const Size ring_size = me.config.ring_size();
  if (source == nullptr && from.value % ring_size + (upto - from) > ring_size) {
    panic(me, fmt::format("the write of {} to {} reads past the end of the WAL buffers",
                          to_string(from), to_string(upto)));
  }
  return me.server.pg_wal.pwrite(fd, [&](WalDirectory::Contents& file) {
    const bool may_be_interrupted = source == nullptr && me.config.faults.interrupts;
    if (may_be_interrupted && sim::choose("is the write interrupted", 2) == 1) {
      sim::note("fault", [] { return "has its write interrupted by a signal"; });
      return from;
    }
    const Lsn reached = from + bytes_transferred(me, from, upto - from);
    for (Lsn at = from; at < reached; at = at.page_end()) {
      const Page& page = source != nullptr
                             ? source->page(at)
                             : me.XLogCtl.pages[me.XLogCtl.XLogRecPtrToBufIdx(at)].get();
      file.edit_block(me.geometry.block_in_segment(at))
          .copy_from(page, at.page_offset(), std::min(reached, at.page_end()) - at.page_start());
      me.server.pg_wal.mark_dirty(fd, me.geometry.block_in_segment(at));
    }
    return reached;
  });
}

// False if it has failed, which the postmaster answers with a crash.
SIM_INLINE_FUNCTION(bool, pg_fdatasync, Backend& me, const WalFile& fd) {
  const std::optional<CrashPlan>& plan = me.server.crash_plan;
  return me.server.pg_wal.fsync(fd, [&] {
    const bool may_fail = plan && plan->failed_fsyncs && me.life < plan->crashes;
    if (!may_fail) return false;
    const auto failure = static_cast<FsyncFailure>(sim::choose("does the fsync fail", 3));
    if (failure == FsyncFailure::none) return false;
    me.server.postmaster->status.edit().fsync_failure = failure;
    const bool keeps_pages = failure == FsyncFailure::writes_stranded;
    if (keeps_pages) me.server.pg_wal.strand_writes(fd);
    sim::note("fault", [&] {
      return fmt::format("fails to sync {}; the kernel {}", to_string(fd.opened_as),
                         keeps_pages ? "keeps its pages, and marks them clean" : "drops its pages");
    });
    return true;
  });
}

SIM_INLINE_FUNCTION(void, fsync_parent_path, Backend& me) { me.server.pg_wal.fsync_directory(); }

// Nobody else can see a temporary file, so without `oldfile` a segment of zeros comes into being.
SIM_FUNCTION(void, durable_rename, Backend& me, std::optional<WalFileName> oldfile,
             WalFileName newfile) {
  if (oldfile) {
    me.server.pg_wal.rename(*oldfile, newfile);
    sim::note("recycle", [&] {
      return fmt::format("recycles {} as {}", to_string(*oldfile), to_string(newfile));
    });
  } else {
    me.server.pg_wal.create(newfile);
    sim::note("create", [&] { return "creates " + to_string(newfile); });
  }
  fsync_parent_path(me);
}

SIM_FUNCTION(void, durable_unlink, Backend& me, WalFileName fname) {
  me.server.pg_wal.unlink(fname);
  sim::note("unlink", [&] { return "unlinks " + to_string(fname); });
  fsync_parent_path(me);
}

// Which of the remaining entries comes next. A directory has no order.
SIM_FUNCTION(Size, ReadDir, Backend& /*me*/, const std::vector<WalFileName>& entries) {
  return sim::choose("which directory entry is next", static_cast<std::uint32_t>(entries.size()));
}

// Makes durable what a process crash left in the page cache, before recovery relies on it.
SIM_FUNCTION(void, SyncDataDirectory, Backend& me) { me.server.pg_wal.syncfs(); }

void close(Backend& me, const WalFile& file) {
  me.open_descriptors.modify([](int& count) { --count; });
  sim::note("close", [&] { return "closes " + to_string(file.opened_as); });
  sim::report(FileClosed{me});
}

void close(Backend& me, FileVariable& variable) {
  close(me, variable.peek().value());
  variable = std::nullopt;
}

void count_descriptors(const Backend& me, const FileVariable* readers_file) {
  const bool reading = readers_file != nullptr && readers_file->peek().has_value();
  const int known = (me.openLogFile.peek() ? 1 : 0) + (reading ? 1 : 0);
  sim::report(DescriptorsCounted{me, known, me.open_descriptors.peek()});
}

Size bytes_transferred(const Backend& me, Lsn start, Size count) {
  if (!me.config.faults.short_io) return count;
  constexpr Size kSector = 512;
  const Lsn cut{(start + count / 2).value / kSector * kSector};
  if (cut <= start || sim::choose("is the transfer cut short", 2) == 0) return count;
  sim::note("fault", [&] { return fmt::format("moves only {} of {} bytes", cut - start, count); });
  return cut - start;
}

}  // namespace walsim::model
