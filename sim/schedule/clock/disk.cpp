#include "sim/schedule/clock/disk.hpp"

#include <algorithm>

namespace walsim::sim {

Disk::Disk(const DiskCosts& costs, Jitter jitter)
    : costs_(costs), jitter_(jitter), busy_until_(costs.queue_depth) {}

Duration Disk::read(Duration now, std::uint64_t blocks) {
  return serve(now, blocks > 0 ? costs_.read : Duration{}, blocks);
}

Duration Disk::write(Duration now, std::uint64_t blocks, bool then_flush) {
  const Duration writing = blocks > 0 ? costs_.write : Duration{};
  return serve(now, then_flush ? writing + costs_.flush : writing, blocks);
}

Duration Disk::serve(Duration now, Duration latency, std::uint64_t blocks) {
  const Duration transfer = costs_.per_block * static_cast<std::int64_t>(blocks);
  if (latency + transfer == Duration{}) return now;
  Duration& first_free = *std::min_element(busy_until_.begin(), busy_until_.end());
  first_free = std::max(first_free, now) + jitter_(latency) + transfer;
  return first_free;
}

PageCache::CachedFile& PageCache::covering(const Extent& extent) {
  CachedFile& file = files_[extent.file];
  if (file.blocks.size() < extent.end) file.blocks.resize(extent.end, Block::clean);
  return file;
}

void PageCache::write(const Extent& extent) {
  CachedFile& file = covering(extent);
  for (std::uint64_t block = extent.first; block < extent.end; ++block) {
    if (file.blocks[block] != Block::dirty) file.dirty.push_back(block);
    file.blocks[block] = Block::dirty;
  }
}

void PageCache::bypass(const Extent& extent) {
  CachedFile& file = covering(extent);
  for (std::uint64_t block = extent.first; block < extent.end; ++block) {
    file.blocks[block] = Block::absent;
  }
}

std::uint64_t PageCache::read(const Extent& extent) {
  CachedFile& file = covering(extent);
  std::uint64_t missing = 0;
  for (std::uint64_t block = extent.first; block < extent.end; ++block) {
    if (file.blocks[block] != Block::absent) continue;
    file.blocks[block] = Block::clean;
    ++missing;
  }
  return missing;
}

std::uint64_t PageCache::sync(std::size_t file_number) {
  CachedFile& file = files_[file_number];
  std::uint64_t written = 0;
  for (const std::uint64_t block : file.dirty) {
    if (file.blocks[block] != Block::dirty) continue;
    file.blocks[block] = Block::clean;
    ++written;
  }
  file.dirty.clear();
  return written;
}

}  // namespace walsim::sim
