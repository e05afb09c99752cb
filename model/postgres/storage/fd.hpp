// Segment files, as system calls see them.
#pragma once

#include <optional>

#include "model/postgres/backend.hpp"

namespace walsim::model {

extern const sim::Function<std::optional<WalFile>(Backend& me, const WalFileName& name)>
    BasicOpenFile;
extern const sim::Function<Lsn(Backend& me, const WalFile& fd, const WalImage* source, Lsn from,
                               Lsn upto)>
    pg_pwrite;
extern const sim::Function<bool(Backend& me, const WalFile& fd)> pg_fdatasync;
extern const sim::Function<void(Backend& me)> fsync_parent_path;
extern const sim::Function<void(Backend& me, std::optional<WalFileName> oldfile,
                                WalFileName newfile)>
    durable_rename;
extern const sim::Function<void(Backend& me, WalFileName fname)> durable_unlink;
extern const sim::Function<Size(Backend& me, const std::vector<WalFileName>& entries)> ReadDir;
extern const sim::Function<void(Backend& me)> SyncDataDirectory;

// No other process can tell when a file is closed, so these are no steps. The second forgets it
// too.
void close(Backend& me, const WalFile& file);
void close(Backend& me, FileVariable& variable);

// Reports DescriptorsCounted: the writer's open segment, and the reader's if there is one.
void count_descriptors(const Backend& me, const FileVariable* readers_file = nullptr);

// How many of `count` bytes a read or write transfers. It stops short only at a sector's edge.
Size bytes_transferred(const Backend& me, Lsn start, Size count);

}  // namespace walsim::model
