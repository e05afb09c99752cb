#include "cli/input/text_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "cli/input/place.hpp"
#include "cli/output/figures.hpp"
#include "cli/signals.hpp"
#include "sim/base/limits.hpp"
#include "sim/trace/trace_file.hpp"

namespace walsim::cli {
namespace {

using sim::InputError;

constexpr std::size_t kChunkBytes = 65536;
constexpr int kMillisecondsBetweenChecks = 20;
constexpr std::size_t kLargestOtherFile = std::size_t{64} << 20U;  // where JSON is expected
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

[[noreturn]] void cannot_read() { throw InputError(std::generic_category().message(errno)); }

class InputFile : sim::Pinned {
 public:
  // Without O_NONBLOCK, nothing could end the wait for a named pipe's writer.
  explicit InputFile(const std::string& path)
      : number_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_NONBLOCK)) {
    if (number_ < 0) cannot_read();
  }
  ~InputFile() { close(number_); }

  // 0 for a pipe or a device.
  [[nodiscard]] std::size_t size() const {
    struct stat status {};
    return fstat(number_, &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
  }

  // Empty at the end.
  std::string_view next_chunk() {
    for (;;) {
      if (interrupted()) throw sim::OutOfBudget("interrupted", sim::Limit::interrupt);
      sim::check_limits();
      pollfd file{number_, POLLIN, 0};
      if (poll(&file, 1, kMillisecondsBetweenChecks) <= 0) continue;
      const ssize_t count = read(number_, chunk_.data(), chunk_.size());
      if (count >= 0) return {chunk_.data(), static_cast<std::size_t>(count)};
      if (errno != EAGAIN && errno != EINTR) cannot_read();
    }
  }

 private:
  int number_;
  std::array<char, kChunkBytes> chunk_{};
};

// The first character that is no white space, or 0.
char opening_of(std::string_view bytes) {
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  const std::size_t first = bytes.substr(0, kChunkBytes).find_first_not_of(" \t\r\n");
  return first == std::string_view::npos ? '\0' : bytes[first];
}

// Counts as it reads, because a pipe or a device has no size.
std::string read_bytes(const std::string& path, std::size_t most_bytes, bool json_is_unlimited) {
  InputFile file(path);
  std::string bytes;
  for (std::string_view chunk; !(chunk = file.next_chunk()).empty();) {
    const bool is_unlimited =
        json_is_unlimited && (opening_of(bytes) == '{' || opening_of(bytes) == '[');
    if (!is_unlimited && bytes.size() + chunk.size() > most_bytes) {
      throw InputError(
          fmt::format("the file is too large; the limit is {}", size_text(most_bytes)));
    }
    if (bytes.size() + chunk.size() > bytes.capacity()) {
      sim::make_room(bytes.size());
      if (is_unlimited) bytes.reserve(std::max(file.size(), bytes.size()));
    }
    bytes += chunk;
  }
  return bytes;
}

std::string as_text(std::string bytes, Blank blank = Blank::refused) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    throw InputError("the file is in UTF-16; save it as UTF-8");
  }
  if (bytes.find('\0') != std::string_view::npos) {
    throw InputError("the file is not UTF-8 text: it holds zero bytes");
  }
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  if (blank == Blank::refused && sim::trim(bytes).empty()) throw InputError("the file is empty");
  std::size_t length = std::min(bytes.find('\r'), bytes.size());
  char previous = 0;
  for (const char c : std::string_view(bytes).substr(length)) {
    if (c != '\n' || previous != '\r') bytes[length++] = c == '\r' ? '\n' : c;
    previous = c;
  }
  bytes.resize(length);
  return bytes;
}

// The position of the quote that closes the string at `start`, or of the end of its line.
std::size_t skip_string(std::string_view line, std::size_t start) {
  std::size_t i = start + 1;
  while (i < line.size() && line[i] != line[start]) {
    i += line[i] == '\\' && line[start] == '"' ? 2U : 1U;
  }
  return i;
}

// Follows the brackets of one line. Each part of a dotted key is a level too.
bool nests_too_deeply(std::string_view line, std::size_t& depth) {
  std::size_t dots = 0;
  for (std::size_t i = 0; i < line.size() && line[i] != '#'; ++i) {
    const char c = line[i];
    if (c == '"' || c == '\'') i = skip_string(line, i);
    if (c == '[' || c == '{') ++depth;
    if ((c == ']' || c == '}') && depth > 0) --depth;
    if (c == '.') ++dots;
    if (c == ',') dots = 0;
    if (depth + dots > kDeepestNesting) return true;
  }
  return false;
}

}  // namespace

std::string read_text_file(const std::string& path, std::size_t most_bytes, Blank blank) {
  return at_place(path, [&] { return as_text(read_bytes(path, most_bytes, false), blank); });
}

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder,
                                            const std::vector<std::string_view>& extensions) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::filesystem::path& path = entry.path();
    if (std::ranges::count(extensions, path.extension().string()) > 0 &&
        !path.filename().string().starts_with('.') && !entry.is_directory()) {
      files.push_back(path);
    }
  }
  if (error) throw InputError(fmt::format("{}: {}", folder.string(), error.message()));
  std::ranges::sort(files);
  return files;
}

std::string read_json_file(const std::string& path) {
  std::string text =
      at_place(path, [&] { return as_text(read_bytes(path, kLargestOtherFile, true)); });
  check_nesting(text, path);
  return text;
}

bool holds_json_object(const std::string& path) {
  return at_place(path, [&] { return opening_of(InputFile(path).next_chunk()) == '{'; });
}

void check_nesting(std::string_view text, std::string_view path) {
  std::size_t depth = 0;
  for (std::size_t number = 1; !text.empty(); ++number) {
    sim::check_limits();
    const std::string_view line = text.substr(0, text.find('\n'));
    if (nests_too_deeply(line, depth)) {
      throw InputError(fmt::format("{}:{}: nested too deeply; the limit is {} levels", path, number,
                                   kDeepestNesting));
    }
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
}

sim::Trace read_trace_file(const std::string& path) {
  const std::string text = read_json_file(path);
  return at_place(path, [&] { return sim::read_trace(text); });
}

}  // namespace walsim::cli
