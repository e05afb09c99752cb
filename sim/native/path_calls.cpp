// System calls that take paths.
#include <fcntl.h>
#include <sys/syscall.h>

#include <filesystem>

#include "sim/native/call.hpp"

namespace walsim::sim::native {
namespace {

std::string without_home(std::string path) {
  if (path.starts_with(kHome) && path[kHome.size()] == '/') path.erase(0, kHome.size() + 1);
  return path;
}

// Within the writable folder it starts from there, and outside it from the root.
std::string resolved(const std::string& folder, const std::string& path) {
  std::string whole =
      without_home((std::filesystem::path(kHome) / folder / path / "").lexically_normal());
  if (whole.size() > 1) whole.pop_back();
  return whole;
}

}  // namespace

std::vector<Call::PathArgument> Call::path_arguments(long call) {
  switch (call) {
    case SYS_rename:
    case SYS_link:
      return {{0}, {1}};
    case SYS_renameat:
    case SYS_renameat2:
    case SYS_linkat:
      return {{1, 0}, {3, 2}};
    case SYS_openat:
    case SYS_unlinkat:
    case SYS_mkdirat:
      return {{1, 0}};
    case SYS_symlink:
      return {{1}};
    default:
      return {{0}};
  }
}

// The first, as the process has given it, but for the way to the writable folder.
std::string Call::path_of(const Process& process) {
  try {
    return without_home(
        process.tracee.text(process.arguments.at(path_arguments(process.call).front().text)));
  } catch (const BadAddress&) {
    return "";
  }
}

// Those outside the writable folder are left out.
std::vector<std::string> Call::paths_of(const Process& process) {
  std::vector<std::string> paths;
  if (rule_for(process.call)->kind != Kind::on_path) return paths;
  try {
    for (const auto& [text, folder] : path_arguments(process.call)) {
      const OpenFile* start = folder ? process.file(process.arguments.at(*folder)) : nullptr;
      const bool is_foreign = start != nullptr && start->kind != OpenFile::Kind::own_file;
      std::string path = resolved(start == nullptr ? process.folder
                                  : is_foreign     ? start->name
                                                   : start->path,
                                  process.tracee.text(process.arguments.at(text)));
      if (!path.starts_with('/')) paths.push_back(std::move(path));
    }
  } catch (const BadAddress&) {
    paths.clear();
  }
  return paths;
}

int Call::open_flags(const Process& process) {
  return process.is_at_open()
             ? static_cast<int>(process.arguments[process.call == SYS_openat ? 2 : 1])
             : 0;
}

void Call::open() {
  std::string name = path_of(process_);
  // What these tell differs from one moment to the next.
  if (name.starts_with("/proc/") || name.starts_with("/sys/")) return answer(-ENOENT);
  const std::vector<std::string> own = paths_of(process_);
  const bool is_random = name == "/dev/urandom" || name == "/dev/random";
  const OpenFile::Kind kind = is_random     ? OpenFile::Kind::randomness
                              : own.empty() ? OpenFile::Kind::foreign_file
                                            : OpenFile::Kind::own_file;
  const std::int64_t number = let_kernel();
  add_file(number, kind, std::move(name), open_flags(process_));
  kernel_.listener_.called(process_);
  if (number < 0 || own.empty()) return;
  OpenFile& opened = *process_.files.at(static_cast<int>(number));
  opened.path = own.front();
  opened.inode = inode_at(kernel_.sandbox_.home(), opened.path);
}

void Call::change_folder() {
  if (let_kernel() == 0) process_.folder = resolved(process_.folder, tracee_.text(arguments_[0]));
}

void Call::on_path() {
  let_kernel();
  kernel_.listener_.called(process_);
}

}  // namespace walsim::sim::native
