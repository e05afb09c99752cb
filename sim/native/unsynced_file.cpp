#include "sim/native/unsynced_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

namespace walsim::sim::native {

std::string UnsyncedFile::Loss::text() const {
  if (extents.empty()) return fmt::format("all but {} bytes of {}", *size, path);
  return fmt::format("{} bytes {} to {} of {}", extents.size() > 1 ? "some of the" : "the",
                     extents.front().start, extents.back().start + extents.back().size, path);
}

UnsyncedFile::UnsyncedFile(const std::string& outer_path, std::string path, std::size_t sector_size)
    : file_(open(outer_path.c_str(), O_RDWR | O_CLOEXEC), "follow the writes to " + path),
      path_(std::move(path)),
      sector_size_(sector_size) {}

std::size_t UnsyncedFile::size() const {
  return static_cast<std::size_t>(lseek(file_.number(), 0, SEEK_END));
}

std::string UnsyncedFile::read_sector(std::size_t start) const {
  std::string bytes(sector_size_, '\0');
  if (pread(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(start)) < 0)
    system_failure("read " + path_);
  return bytes;
}

void UnsyncedFile::keep_versions(Range extent) {
  for (std::size_t start = extent.start - extent.start % sector_size_;
       start < extent.start + extent.size; start += sector_size_) {
    auto& [versions, has_failed] = sectors_[start];
    std::string bytes = read_sector(start);
    if (versions.empty() || versions.back() != bytes) versions.push_back(std::move(bytes));
    has_failed = false;
  }
}

void UnsyncedFile::before_write(Range extent) {
  keep_versions(extent);
  if (const std::size_t now = size(); extent.start + extent.size > now) sizes_.push_back(now);
}

void UnsyncedFile::before_resize(std::size_t size) {
  const std::size_t now = this->size();
  if (size < now) keep_versions({size, now - size});
  if (size != now) sizes_.push_back(now);
}

bool UnsyncedFile::sync(Range extent) {
  std::erase_if(sectors_, [&](const auto& each) {
    const bool overlaps = extent.contains(each.first) || extent.start - each.first < sector_size_;
    return overlaps && !each.second.has_failed;
  });
  sizes_.clear();
  return sectors_.empty();
}

void UnsyncedFile::fail_sync() {
  for (auto& [start, sector] : sectors_) sector.has_failed = true;
}

bool UnsyncedFile::has_last_sector() const {
  return !sectors_.empty() && sectors_.rbegin()->first + sector_size_ >= size();
}

std::optional<UnsyncedFile::Loss> UnsyncedFile::lose(Luck& luck, bool only_failed) {
  Loss loss{path_, {}, {}};
  if (!only_failed && is_resized() && luck.losses(1).front()) {
    loss.size = sizes_[luck.version(sizes_.size())];
    if (ftruncate(file_.number(), static_cast<off_t>(*loss.size)) < 0)
      system_failure("resize " + path_);
  }
  const std::size_t end = size();
  std::vector<std::pair<std::size_t, std::string>> changed;
  for (auto& [start, sector] : sectors_) {
    if (start >= end || (only_failed && !sector.has_failed)) continue;
    std::erase(sector.versions, read_sector(start));
    if (sector.versions.empty()) continue;
    changed.emplace_back(
        start, sector.versions[luck.version(sector.versions.size())].substr(0, end - start));
  }
  std::erase_if(sectors_, [](const auto& each) { return each.second.has_failed; });

  const std::vector<bool> is_lost = luck.losses(changed.size());
  for (std::size_t i = 0; i < changed.size(); ++i) {
    if (!is_lost[i]) continue;
    const auto& [start, bytes] = changed[i];
    if (pwrite(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(start)) < 0)
      system_failure("write " + path_);
    if (loss.extents.empty() || !loss.extents.back().contains(start - 1))
      loss.extents.push_back({start, 0});
    loss.extents.back().size += bytes.size();
  }
  return loss.size || !loss.extents.empty() ? std::optional(loss) : std::nullopt;
}

}  // namespace walsim::sim::native
