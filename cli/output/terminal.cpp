#include "cli/output/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "sim/base/errors.hpp"

namespace walsim::cli {
namespace {

constexpr double kSecondsBeforeProgress = 0.5;
constexpr std::size_t kUsualColumns = 80;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any
  return value != nullptr ? value : "";
}

bool is_terminal(int descriptor) {
  return isatty(descriptor) != 0 && environment("TERM") != "dumb";
}

std::size_t error_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                         : kUsualColumns;
}

void to_standard_error(std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw sim::InputError("cannot write the output: " + std::generic_category().message(errno));
  }
}

void print_json(const sim::JsonObject& object) { print(to_json(object).text + "\n"); }

void warn(std::string_view message) {
  // A message may quote a foreign file, which must not drive the terminal.
  std::string line = fmt::format("walsim: {}\n", message);
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < ' ' && c != '\n'; }, '?');
  to_standard_error(line);
}

std::string styled(Style style, std::string_view text) {
  static const bool colour = is_terminal(STDOUT_FILENO) && environment("NO_COLOR").empty();
  if (!colour || text.empty()) return std::string(text);
  return fmt::format("\033[{}m{}\033[0m", static_cast<int>(style), text);
}

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("-_./=,:+@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

void ProgressLine::show(std::string_view text) {
  if (stopwatch_.seconds() < kSecondsBeforeProgress || !is_terminal(STDERR_FILENO)) return;
  const std::string line = fmt::format("{:.0f} s  {}", stopwatch_.seconds(), text);
  to_standard_error("\r" + line.substr(0, error_columns() - 1) + "\033[K");
  shown_ = true;
}

void ProgressLine::clear() {
  if (shown_) to_standard_error("\r\033[K");
  shown_ = false;
}

}  // namespace walsim::cli
