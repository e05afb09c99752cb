#include "sim/base/memory_use.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <optional>
#include <string>

namespace walsim::sim {
namespace {

// The number that follows the word `label` in a file, or else starts it.
std::optional<std::uint64_t> number_in(const std::string& path, std::string_view label = {}) {
  std::ifstream file(path);
  for (std::string word; !label.empty() && file >> word && word != label;) {
  }
  std::uint64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct GroupFiles {
  std::string root, limit, usage, cache;
};

// A group's ancestors limit it too. The page cache counts as used, but can be had back.
std::uint64_t room_in_group(const GroupFiles& files, std::string group) {
  std::uint64_t room = UINT64_MAX;
  for (;; group.erase(group.rfind('/'))) {
    const std::string folder = files.root + group + "/";
    if (const auto limit = number_in(folder + files.limit)) {
      std::uint64_t used = number_in(folder + files.usage).value_or(0);
      used -= std::min(used, number_in(folder + "memory.stat", files.cache).value_or(0));
      room = std::min(room, *limit - std::min(*limit, used));
    }
    if (group.find('/') == std::string::npos) return room;
  }
}

std::uint64_t room_in_groups() {
  const GroupFiles v1{"/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                      "total_inactive_file"};
  const GroupFiles v2{"/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"};
  std::uint64_t room = UINT64_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.rfind(':') + 1);
    if (line.starts_with("0::")) room = std::min(room, room_in_group(v2, group));
    if (line.find(":memory:") != std::string::npos) room = std::min(room, room_in_group(v1, group));
  }
  return room;
}

}  // namespace

std::uint64_t resident_bytes() noexcept {
  const int earlier_error = errno;
  std::array<char, 64> text{};
  if (const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC); file >= 0) {
    if (read(file, text.data(), text.size()) < 0) text = {};
    close(file);
  }
  errno = earlier_error;
  std::uint64_t pages = 0;
  const char* const gap = std::find(text.begin(), text.end() - 1, ' ');
  std::from_chars(gap + 1, text.end(), pages);
  return pages * static_cast<std::uint64_t>(getpagesize());
}

std::uint64_t available_bytes() {
  constexpr std::uint64_t kAssumedKilobytes = 4U << 20U;
  const std::uint64_t free =
      number_in("/proc/meminfo", "MemAvailable:").value_or(kAssumedKilobytes) * 1024;
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  return std::min<std::uint64_t>({free, room_in_groups(), address_space.rlim_cur});
}

}  // namespace walsim::sim
