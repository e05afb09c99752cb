// Standard output and error, and progress.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "sim/base/pinned.hpp"
#include "sim/trace/json.hpp"

namespace walsim::cli {

// To standard output, at once. Throws InputError if that fails, as on a full disk.
void print(std::string_view text);
void print_json(const sim::JsonObject& object);

// A line on standard error, after the program's name.
void warn(std::string_view message);

// Plain text unless standard output is a terminal and NO_COLOR is unset.
enum class Style : std::uint8_t { bold = 1, faint = 2, bad = 31, good = 32, doubtful = 33 };
std::string styled(Style style, std::string_view text);

// A word as a shell needs it.
std::string shell_quoted(std::string_view word);

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// One line on standard error that keeps changing, if that is a terminal and the work takes a while.
class ProgressLine : sim::Pinned {
 public:
  ProgressLine() = default;
  ~ProgressLine() { clear(); }

  void show(std::string_view text);
  void clear();

 private:
  Stopwatch stopwatch_;
  bool shown_ = false;
};

}  // namespace walsim::cli
