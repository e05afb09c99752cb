// How long storage takes. What the files hold is the business of sim/process/fs.
#pragma once

#include <map>
#include <vector>

#include "sim/schedule/clock/jitter.hpp"

namespace walsim::sim {

struct DiskCosts {
  Duration read{};
  Duration write{};
  Duration flush{};  // zero for a disk without a volatile cache, which is sent no flushes
  Duration per_block{};
  std::size_t queue_depth = 1;
};

// Serves up to `queue_depth` requests at once, in order of arrival. Each call is made at `now`, and
// returns when its request is complete.
class Disk {
 public:
  Disk(const DiskCosts& costs, Jitter jitter);

  Duration read(Duration now, std::uint64_t blocks);
  Duration write(Duration now, std::uint64_t blocks, bool then_flush);

 private:
  Duration serve(Duration now, Duration latency, std::uint64_t blocks);

  DiskCosts costs_;
  Jitter jitter_;
  std::vector<Duration> busy_until_;
};

// The blocks [first, end) of a file.
struct Extent {
  std::size_t file = 0;
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t blocks() const { return end - first; }
};

// Which blocks the kernel has, and which of them the disk lacks. It starts with all of them, and
// neither evicts nor reads ahead.
class PageCache {
 public:
  void write(const Extent& extent);

  // A direct write goes past the cache, and drops what that had.
  void bypass(const Extent& extent);

  // Each returns how many blocks the disk must transfer.
  std::uint64_t read(const Extent& extent);
  std::uint64_t sync(std::size_t file);

 private:
  enum class Block : std::uint8_t { clean, dirty, absent };

  struct CachedFile {
    std::vector<Block> blocks;
    std::vector<std::uint64_t> dirty;
  };

  CachedFile& covering(const Extent& extent);

  std::map<std::size_t, CachedFile> files_;
};

}  // namespace walsim::sim
