// What a real file has held since it was last synced.
#pragma once

#include "sim/native/luck.hpp"
#include "sim/native/process.hpp"

namespace walsim::sim::native {

// It must be told of each change before that is made, since it reads the old bytes from the file.
class UnsyncedFile : Pinned {
 public:
  // `outer_path` leads this program to the file, and `path` is what the processes call it.
  UnsyncedFile(const std::string& outer_path, std::string path, std::size_t sector_size);

  void before_write(Range extent);
  void before_resize(std::size_t size);

  // True if nothing is left to lose.
  bool sync(Range extent = {0, UINT64_MAX});
  void fail_sync();

  [[nodiscard]] bool is_resized() const { return !sizes_.empty(); }
  [[nodiscard]] bool has_last_sector() const;

  struct Loss {
    [[nodiscard]] std::string text() const;

    std::string path;
    std::vector<Range> extents;  // that are not as they were last written
    std::optional<std::size_t> size;
  };

  // Leaves each sector, and the size, as it was at any moment since the last sync.
  std::optional<Loss> lose_some(Luck luck) { return lose(luck, false); }
  std::optional<Loss> lose_failed(Luck luck) { return lose(luck, true); }

 private:
  struct Sector {
    std::vector<std::string> versions;  // the oldest first, without the present one
    bool has_failed = false;
  };

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::string read_sector(std::size_t start) const;
  void keep_versions(Range extent);
  std::optional<Loss> lose(Luck& luck, bool only_failed);

  FileDescriptor file_;
  std::string path_;
  std::size_t sector_size_;
  std::map<std::size_t, Sector> sectors_;  // by where they start
  std::vector<std::size_t> sizes_;
};

}  // namespace walsim::sim::native
