// The disk under a folder of real files. The files are the page cache, and this keeps what it takes
// to undo whatever has not been synced.
#pragma once

#include "sim/native/unsynced_file.hpp"
#include "sim/native/unsynced_names.hpp"

namespace walsim::sim::native {

// Which unsynced changes to names outlive a power loss, and what saves them.
enum class Filesystem : std::uint8_t {
  posix,  // any subset; only a folder's sync saves them
  ext4,   // those up to some point; a file's fsync saves its name, and its fdatasync if it grew
  xfs,    // the same, and fdatasync always does
};

struct DiskRules {
  Filesystem filesystem = Filesystem::posix;
  std::size_t sector_size = 0;
};

// Its owner must pass on every calling() and called(). The sandbox must outlive it.
class Disk : Pinned {
 public:
  // All that the folder holds now is on the disk. It lies in the writable one.
  Disk(const Sandbox& sandbox, const std::string& folder, DiskRules rules);

  // As a Listener hears of them, for any process.
  void calling(const Process& process);
  void called(const Process& process);

  // These are about the call that the process is to make next.
  [[nodiscard]] bool would_save_something(const Process& process) const;
  [[nodiscard]] bool has_unsynced_writes(const Process& process) const;
  [[nodiscard]] bool would_save_last_sector(const Process& process) const;
  [[nodiscard]] bool would_take_space(const Process& process) const;

  // In place of calling(), for a sync that fails. Its writes stay readable, and no later sync saves
  // them.
  void fail_sync(const Process& process);

  struct Losses {
    std::vector<UnsyncedFile::Loss> files;
    std::vector<UnsyncedNames::Loss> names;
  };

  // No process may be using the folder. A seed of 0 loses all that can be lost.
  Losses lose_power(std::uint64_t seed);
  Losses forget_failed_writes(std::uint64_t seed);

 private:
  [[nodiscard]] bool holds(const std::string& path) const { return path.starts_with(prefix_); }
  [[nodiscard]] const OpenFile* file_of(const Process& process) const;
  UnsyncedFile& unsynced(const Process& process);
  void before_naming(const Process& process);
  void sync(const OpenFile& file, bool is_data_only);
  void save_name(Inode file, bool is_data_only);

  const Sandbox& sandbox_;
  std::string prefix_;
  DiskRules rules_;
  std::map<Inode, UnsyncedFile> files_;
  UnsyncedNames names_;
};

}  // namespace walsim::sim::native
