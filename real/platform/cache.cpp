#include "real/platform/cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>

#include "real/host/child.hpp"
#include "sim/base/hash.hpp"

namespace walsim::real {
namespace {

using sim::native::FolderImage;

// A hacker's every rebuild adds two, of about 10 MB together.
constexpr std::size_t kEntriesKept = 24;
constexpr std::string_view kExtension = ".walsim-cache";

std::string checksum_of(std::string_view bytes) {
  return fmt::format("{:016x}", sim::mix_bytes(0, bytes.data(), bytes.size()));
}

// An entry is a checksum, and then names and contents, each as LENGTH:BYTES.
std::string with_length(const std::string& bytes) {
  return fmt::format("{}:", bytes.size()) + bytes;
}

std::string_view take_string(std::string_view& rest) {
  std::size_t length = 0;
  rest = {std::from_chars(rest.begin(), rest.end(), length).ptr + 1, rest.end()};
  return std::exchange(rest, rest.substr(length)).substr(0, length);
}

std::optional<FolderImage> load(const Path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC), "read the cache");
  const std::string all = file.contents();
  const std::string_view body =
      std::string_view(all).substr(std::min(all.size(), checksum_of("").size()));
  if (!all.starts_with(checksum_of(body))) return std::nullopt;
  futimens(file.number(), nullptr);
  FolderImage image;
  for (std::string_view rest = body; !rest.empty();) {
    std::string name(take_string(rest));
    image[std::move(name)] = take_string(rest);
  }
  return image;
}

// The file has no name until it is whole.
void store(const Path& path, const FolderImage& image) {
  create_directories(path.parent_path());
  std::string body;
  for (const auto& [name, content] : image) body += with_length(name) + with_length(content);
  const FileDescriptor file(
      open(path.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR),
      "write the cache");
  file.write_all(checksum_of(body));
  file.write_all(body);
  remove(path);
  linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", file.number()).c_str(), AT_FDCWD, path.c_str(),
         AT_SYMLINK_FOLLOW);
}

void remove_the_oldest(const Path& folder) {
  std::vector<std::pair<std::filesystem::file_time_type, Path>> entries;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == kExtension)
      entries.emplace_back(entry.last_write_time(), entry.path());
  }
  std::ranges::sort(entries, std::greater());
  for (std::size_t i = kEntriesKept; i < entries.size(); ++i) remove(entries[i].second);
}

// A cache that cannot be read or written only costs time.
void if_possible(sim::FunctionRef<void()> work) {
  try {
    work();
  } catch (const sim::InputError&) {
  } catch (const std::filesystem::filesystem_error&) {
  }
}

// Empty if there is no place for one.
Path cache_folder() {
  const Path chosen = environment_variable("XDG_CACHE_HOME");
  const Path home = environment_variable("HOME");
  return chosen.is_absolute() ? chosen / "walsim"
         : home.is_absolute() ? home / ".cache/walsim"
                              : Path();
}

}  // namespace

FolderImage cached(const std::string& name, const std::function<FolderImage()>& make) {
  const Path folder = cache_folder();
  if (folder.empty()) return make();
  const Path path = folder / (name + std::string(kExtension));
  std::optional<FolderImage> image;
  if_possible([&] { image = load(path); });
  if (image) return std::move(*image);
  image = make();
  if_possible([&] {
    store(path, *image);
    remove_the_oldest(folder);
  });
  return std::move(*image);
}

}  // namespace walsim::real
