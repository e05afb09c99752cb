#include "sim/native/disk.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <fstream>

#include "sim/native/call.hpp"

namespace walsim::sim::native {
namespace {

std::string path_to_descriptor(const Process& process) {
  return fmt::format("/proc/{}/fd/{}", process.tracee.pid(), process.arguments[0]);
}

std::size_t size_of_open_file(const Process& process) {
  struct stat status {};
  stat(path_to_descriptor(process).c_str(), &status);
  return static_cast<std::size_t>(status.st_size);
}

// What a write or an allocation covers.
Range extent_of(const Process& process, const OpenFile& file) {
  if (process.call == SYS_fallocate) return {process.arguments[2], process.arguments[3]};
  const std::size_t count = Call::count_to_write(process);
  if ((file.flags & O_APPEND) != 0) return {size_of_open_file(process), count};
  if (process.call == SYS_pwrite64 || process.call == SYS_pwritev)
    return {process.arguments[3], count};
  std::string label;
  std::size_t position = 0;
  std::ifstream(fmt::format("/proc/{}/fdinfo/{}", process.tracee.pid(), process.arguments[0])) >>
      label >> position;
  return {position, count};
}

}  // namespace

Disk::Disk(const Sandbox& sandbox, const std::string& folder, DiskRules rules)
    : sandbox_(sandbox), prefix_(folder + "/"), rules_(rules), names_(sandbox, folder + ".kept") {}

const OpenFile* Disk::file_of(const Process& process) const {
  const OpenFile* file = Call::file_of(process);
  return file != nullptr && file->inode != Inode{} && holds(file->path + "/") ? file : nullptr;
}

UnsyncedFile& Disk::unsynced(const Process& process) {
  const OpenFile& file = *file_of(process);
  return files_.try_emplace(file.inode, path_to_descriptor(process), file.path, rules_.sector_size)
      .first->second;
}

void Disk::calling(const Process& process) {
  if (process.call == SYS_syncfs && Call::file_of(process) != nullptr) {
    for (auto& [inode, file] : files_) file.sync();
    return names_.save_all();
  }
  const OpenFile* file = file_of(process);
  if (file == nullptr) return before_naming(process);
  if (process.is_at_sync()) return sync(*file, process.call == SYS_fdatasync);
  if (process.call == SYS_ftruncate) return unsynced(process).before_resize(process.arguments[1]);
  if (!process.is_at_write() && process.call != SYS_fallocate) return;
  const Range extent = extent_of(process, *file);
  if (process.call == SYS_fallocate) {
    return unsynced(process).before_resize(
        std::max(size_of_open_file(process), extent.start + extent.size));
  }
  unsynced(process).before_write(extent);
  if ((file->flags & O_DSYNC) == 0) return;
  save_name(file->inode, (file->flags & O_SYNC) != O_SYNC);
  if (unsynced(process).sync(extent)) files_.erase(file->inode);
}

void Disk::before_naming(const Process& process) {
  const std::vector<std::string> paths = Call::paths_of(process);
  if (std::ranges::none_of(paths, [&](const std::string& each) { return holds(each); })) return;
  const int flags = Call::open_flags(process);
  const Inode inode = inode_at(sandbox_.home(), paths.front());
  if (inode != Inode{} && ((flags & O_TRUNC) != 0 || process.call == SYS_truncate)) {
    files_
        .try_emplace(inode, sandbox_.path_to_home() + "/" + paths.front(), paths.front(),
                     rules_.sector_size)
        .first->second.before_resize(process.call == SYS_truncate ? process.arguments[1] : 0);
  }
  if (!process.is_at_open() || ((flags & O_CREAT) != 0 && inode == Inode{}))
    names_.before_change(paths);
}

void Disk::called(const Process& process) { names_.after_change(process); }

void Disk::sync(const OpenFile& file, bool is_data_only) {
  save_name(file.inode, is_data_only);
  names_.save_folder(file.inode, rules_.filesystem != Filesystem::posix);
  const auto found = files_.find(file.inode);
  if (found != files_.end() && found->second.sync()) files_.erase(found);
}

// A journal is committed in order, as far as the last change to the file that the sync cares about.
void Disk::save_name(Inode file, bool is_data_only) {
  if (rules_.filesystem == Filesystem::posix) return;
  const auto found = files_.find(file);
  const bool is_resized = found != files_.end() && found->second.is_resized();
  if (!is_data_only || is_resized || rules_.filesystem == Filesystem::xfs) names_.save_up_to(file);
}

bool Disk::would_save_something(const Process& process) const {
  const OpenFile* file = process.is_at_sync() ? file_of(process) : nullptr;
  return file != nullptr && (files_.contains(file->inode) || names_.concern(file->inode));
}

bool Disk::has_unsynced_writes(const Process& process) const {
  return file_of(process) != nullptr && files_.contains(file_of(process)->inode);
}

bool Disk::would_save_last_sector(const Process& process) const {
  return has_unsynced_writes(process) && files_.at(file_of(process)->inode).has_last_sector();
}

bool Disk::would_take_space(const Process& process) const {
  const OpenFile* file = file_of(process);
  if (file == nullptr || (!process.is_at_write() && process.call != SYS_fallocate)) return false;
  const Range extent = extent_of(process, *file);
  return extent.start + extent.size > size_of_open_file(process);
}

void Disk::fail_sync(const Process& process) {
  const auto found = files_.find(file_of(process)->inode);
  if (found != files_.end()) found->second.fail_sync();
}

Disk::Losses Disk::lose_power(std::uint64_t seed) {
  Random random(seed);
  const auto next_luck = [&] { return Luck(seed != 0 ? random.next() : 0); };
  Losses losses;
  for (auto& [inode, file] : std::exchange(files_, {})) {
    if (auto loss = file.lose_some(next_luck())) losses.files.push_back(std::move(*loss));
  }
  losses.names = names_.lose_some(next_luck(), rules_.filesystem != Filesystem::posix);
  return losses;
}

Disk::Losses Disk::forget_failed_writes(std::uint64_t seed) {
  Losses losses;
  for (auto& [inode, file] : files_) {
    if (auto loss = file.lose_failed(Luck(seed))) losses.files.push_back(std::move(*loss));
  }
  return losses;
}

}  // namespace walsim::sim::native
