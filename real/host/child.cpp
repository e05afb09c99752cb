#include "real/host/child.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "sim/base/limits.hpp"
#include "sim/base/text.hpp"

namespace walsim::real {
namespace {

constexpr std::size_t kLinesQuoted = 12;
constexpr std::chrono::seconds kTimeToStop{10};

std::vector<std::string> child_environment() {
  std::vector<std::string> variables{"LC_ALL=C", "TZ=UTC"};
  for (const char* name : {"PATH", "LD_LIBRARY_PATH"}) {
    const std::string value = environment_variable(name);
    if (!value.empty()) variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

bool become(const Account& account) {
  return setgroups(0, nullptr) == 0 && setgid(account.gid) == 0 && setuid(account.uid) == 0;
}

// The session of its own keeps Ctrl-C from the child, which is stopped in good order instead.
bool prepare_child(const Launch& launch, pid_t parent) {
  const bool ready = setsid() >= 0 && (!launch.account || become(*launch.account));
  // A change of user clears the death signal, so that comes last.
  return ready && (launch.survives_a_kill ||
                   (prctl(PR_SET_PDEATHSIG, launch.stop_signal) == 0 && getppid() == parent));
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<Path> programs_named(std::string_view name) {
  const std::string folders = environment_variable("PATH");
  std::vector<Path> found;
  for (const std::string_view folder : sim::split(folders, ":")) {
    const Path path = Path(folder) / name;
    if (!folder.empty() && access(path.c_str(), X_OK) == 0 && is_regular_file(path)) {
      found.push_back(absolute(path));
    }
  }
  return found;
}

void wait_until(const std::string& what, sim::FunctionRef<bool()> done) {
  constexpr std::chrono::minutes kLongestWait{2};
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  for (sim::check_limits(); !done(); sim::check_limits()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw sim::InputError("gave up waiting for " + what);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

Child::Child(const Launch& launch)
    : output_(memfd_create("output", MFD_CLOEXEC), "keep a program's output"),
      stop_signal_(launch.stop_signal) {
  // Unlike a pipe, a socket can be written without the risk of SIGPIPE.
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  const FileDescriptor its_input(ends[0], "make a program's input");
  input_.emplace(ends[1], "make a program's input");

  pid_ = spawn({.words = launch.words,
                .descriptors = {its_input.number(), output_.number(), output_.number()},
                .folder = "/",
                .environment = child_environment(),
                .prepare = [&, parent = getpid()] { return prepare_child(launch, parent); }});
}

Child::~Child() {
  const auto deadline = std::chrono::steady_clock::now() + kTimeToStop;
  // A child that has only just been forked has no group yet, so the signal is sent until it has.
  bool signalled = false;
  while (!has_exited()) {
    if (!signalled) signalled = kill(-pid_, stop_signal_) == 0;
    if (std::chrono::steady_clock::now() > deadline) kill(-pid_, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void Child::send(std::string_view text) const {
  // If the child has gone, its status and output say why.
  ::send(input_->number(), text.data(), text.size(), MSG_NOSIGNAL);
}

void Child::end_input() const { shutdown(input_->number(), SHUT_WR); }

bool Child::has_exited() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) != 0) status_ = status;
  return status_.has_value();
}

void Child::fail(std::string_view what) const {
  const std::string text = output();
  const std::vector<std::string_view> lines = sim::split(sim::trim(text), "\n");
  std::string message = fmt::format("{}:", what);
  for (std::size_t i = lines.size() - std::min(lines.size(), kLinesQuoted); i < lines.size(); ++i) {
    message += fmt::format("\n  {}", lines[i]);
  }
  throw sim::InputError(message);
}

std::string Child::run(const Launch& launch, std::string_view input) {
  Child child(launch);
  child.send(input);
  child.end_input();
  wait_until(launch.words.front(), [&] { return child.has_exited(); });
  if (child.status_ != 0) child.fail(launch.words.front() + " failed");
  return child.output();
}

}  // namespace walsim::real
