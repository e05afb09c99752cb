#include "cli/output/output_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "cli/signals.hpp"

namespace walsim::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestName = 120;
constexpr int kMostLinks = 8;

[[noreturn]] void cannot_write(const std::string& path, int error) {
  throw sim::InputError(
      fmt::format("cannot write {}: {}", path, std::generic_category().message(error)));
}

fs::file_status status_of(const std::string& path) {
  std::error_code ignored;
  return fs::status(path, ignored);
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

// Which of our own descriptors a path such as /dev/stdout or /dev/fd/3 stands for.
std::optional<int> descriptor_named(fs::path path) {
  std::error_code ignored;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, ignored); ++links) {
    if (fs::equivalent(folder_of(path), "/proc/self/fd", ignored)) {
      return std::stoi(path.filename());
    }
    path = folder_of(path) / fs::read_symlink(path, ignored);
  }
  return std::nullopt;
}

// Standard output as the caller set it up, wherever the report has been sent since.
int original_output() {
  static const int descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  return descriptor;
}

// Such as /dev/null, which must be written to and never replaced.
bool is_stream(const std::string& path) {
  return descriptor_named(path) || fs::is_character_file(status_of(path)) ||
         fs::is_fifo(status_of(path));
}

// Opening a descriptor's file anew would empty it, and write from its start.
std::FILE* open_stream(const std::string& path) {
  const std::optional<int> descriptor = descriptor_named(path);
  if (!descriptor) return std::fopen(path.c_str(), "wb");
  return fdopen(dup(*descriptor == STDOUT_FILENO ? original_output() : *descriptor), "wb");
}

// These two return an errno, or 0.
int write_and_close(std::FILE* file, std::string_view content) {
  if (file == nullptr) return errno;
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
                       std::fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL);
  const int error = written ? 0 : errno;
  return std::fclose(file) != 0 && written ? errno : error;
}

int publish(const std::string& draft, const std::string& path, bool replace) {
  const unsigned flags = replace ? 0 : RENAME_NOREPLACE;
  if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str(), flags) == 0) return 0;
  // Network filesystems lack that flag, but a link is refused in the same way.
  if (!replace && errno == EINVAL && link(draft.c_str(), path.c_str()) == 0) return 0;
  return errno;
}

std::string file_name_from(std::string_view text) {
  std::string name(text.substr(0, kLongestName));
  for (char& c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '_') c = '-';
  }
  name.erase(0, name.find_first_not_of('-'));
  return name.empty() ? "walsim" : name;
}

std::string write_new_file(const std::string& base, std::string_view extension,
                           std::string_view content) {
  for (int number = 1;; ++number) {
    std::string path = number == 1 ? fmt::format("{}{}", base, extension)
                                   : fmt::format("{}-{}{}", base, number, extension);
    if (!fs::exists(status_of(path)) && write_file(path, content, false)) return path;
  }
}

fs::path temporary_folder() {
  std::error_code error;
  fs::path folder = fs::temp_directory_path(error);
  if (error) cannot_write("in the temporary folder", error.value());
  return folder;
}

}  // namespace

bool write_file(const std::string& path, std::string_view content, bool replace) {
  if (is_stream(path)) {
    if (const int error = write_and_close(open_stream(path), content)) cannot_write(path, error);
    return true;
  }
  const bool follows_link = replace && fs::exists(status_of(path));
  const std::string target = follows_link ? fs::canonical(path).string() : path;
  const std::string draft = folder_of(target) / fmt::format(".walsim-{}.tmp", getpid());
  const RemovedAtSuddenEnd guard(draft);
  unlink(draft.c_str());
  int error = write_and_close(std::fopen(draft.c_str(), "wbx"), content);
  if (error == 0) error = publish(draft, target, replace);
  unlink(draft.c_str());
  if (error != 0 && error != EEXIST) cannot_write(path, error);
  return error == 0;
}

OutputFiles::OutputFiles(const Arguments& arguments)
    : OutputFiles(arguments, arguments.value(kOut)) {}

OutputFiles::OutputFiles(const Arguments& arguments, std::optional<std::string> out)
    : out_(std::move(out)), force_(arguments.has(kForce)) {
  if (!out_) return;
  // A report would spoil the file, but --json promises its objects on standard output.
  if (descriptor_named(*out_) == STDOUT_FILENO && !arguments.has(kJson) && original_output() >= 0) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  if (is_stream(*out_)) return;
  if (out_->empty()) throw sim::InputError("--out needs the name of a file");
  if (fs::is_directory(status_of(*out_))) cannot_write(*out_, EISDIR);
  if (access((folder_of(*out_) / "").c_str(), W_OK) != 0) cannot_write(*out_, errno);
  if (!force_ && fs::exists(status_of(*out_))) {
    throw sim::InputError(fmt::format("{} exists; add --force to replace it", *out_));
  }
}

bool OutputFiles::go_to_stream() const { return out_ && is_stream(*out_); }

std::string OutputFiles::save(std::string_view name, std::string_view extension,
                              std::string_view content) {
  const std::string plain_name = file_name_from(name);
  try {
    if (!out_) return write_new_file(plain_name, extension, content);
    const bool first = !std::exchange(out_used_, true);
    if ((first || is_stream(*out_)) && write_file(*out_, content, force_)) return *out_;
    const std::string suffix =
        out_->ends_with(extension) ? std::string(extension) : fs::path(*out_).extension().string();
    const std::string base = out_->substr(0, out_->size() - suffix.size());
    return write_new_file(base + "-" + plain_name, suffix, content);
  } catch (const sim::InputError& error) {
    warn(fmt::format("{}; using the temporary folder instead", error.what()));
    return write_new_file(temporary_folder() / plain_name, extension, content);
  }
}

std::optional<std::string> OutputFiles::try_save(std::string_view name, std::string_view extension,
                                                 std::string_view content) {
  try {
    return save(name, extension, content);
  } catch (const sim::InputError& error) {
    warn(fmt::format("{}; the file is not saved", error.what()));
    return std::nullopt;
  }
}

}  // namespace walsim::cli
