// Other programs. None outlives its owner, or sees the user's PG* variables or terminal.
#pragma once

#include <csignal>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "real/host/spawn.hpp"
#include "sim/base/errors.hpp"
#include "sim/base/function_ref.hpp"

namespace walsim::real {

using Path = std::filesystem::path;

std::string environment_variable(const char* name);  // empty if unset

// Every executable file of that name in the folders of $PATH.
std::vector<Path> programs_named(std::string_view name);

// Waits without becoming deaf to Ctrl-C. Throws OutOfBudget, or an InputError that says `what`
// never came.
void wait_until(const std::string& what, sim::FunctionRef<bool()> done);

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
};

struct Launch {
  std::vector<std::string> words;  // the first is the program's path
  std::optional<Account> account{};
  int stop_signal = SIGTERM;
  bool survives_a_kill = false;  // of this program; otherwise it then gets `stop_signal`
};

// A program in a process group of its own. The destructor signals the group and waits for the
// program, and kills the group if that takes long.
class Child : sim::Pinned {
 public:
  explicit Child(const Launch& launch);
  ~Child();

  void send(std::string_view text) const;  // to its standard input
  void end_input() const;

  bool has_exited();

  // Its standard output and error, so far.
  [[nodiscard]] std::string output() const { return output_.contents(); }

  // Throws an InputError that quotes the end of its output.
  [[noreturn]] void fail(std::string_view what) const;

  // Gives `input` to a program, and returns its output. Throws InputError if it fails.
  static std::string run(const Launch& launch, std::string_view input = "");

 private:
  FileDescriptor output_;
  std::optional<FileDescriptor> input_;
  int stop_signal_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace walsim::real
