#include "cli/signals.hpp"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <new>
#include <string_view>

#include "cli/command.hpp"

namespace walsim::cli {
namespace {

using SignalClock = std::chrono::steady_clock;

// timeout(1) signals both the program and its group, which is one request.
constexpr std::chrono::milliseconds kSameRequest{100};

constexpr std::string_view kMemoryRefused = "walsim: incomplete: the system refused more memory\n";

std::atomic<bool> interrupt_flag;
std::atomic<bool> terminate_flag;
std::atomic<SignalClock::duration> first_signal;
std::atomic<bool> memory_was_refused;
std::atomic<const char*> half_written;
std::terminate_handler usual_termination;

// A server that `confirm` started is told by the kernel, and its folder has a janitor.
[[noreturn]] void end_at_once(std::string_view message) {
  if (const char* path = half_written) unlink(path);
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(static_cast<int>(ExitCode::incomplete));
}

void on_interrupt(int signal) {
  const SignalClock::duration now = SignalClock::now().time_since_epoch();
  if (signal == SIGTERM) terminate_flag = true;
  if (!interrupt_flag) {
    first_signal = now;
    interrupt_flag = true;
  } else if (now - first_signal.load() > kSameRequest) {
    end_at_once("\nwalsim: incomplete: interrupted twice\n");
  }
}

}  // namespace

void catch_interrupts(bool resumes_calls) {
  struct sigaction action {};
  action.sa_handler = on_interrupt;
  action.sa_flags = resumes_calls ? SA_RESTART : 0;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

const std::atomic<bool>& interrupted() { return interrupt_flag; }

bool forget_interrupt() {
  interrupt_flag = false;
  if (terminate_flag) interrupt_flag = true;
  return !terminate_flag;
}

void catch_lack_of_memory() {
  // The exception is not always at hand by the time that std::terminate() is called.
  std::set_new_handler([] {
    memory_was_refused = true;
    throw std::bad_alloc();
  });
  const std::terminate_handler before = std::set_terminate([] {
    if (memory_was_refused) end_at_once(kMemoryRefused);
    usual_termination();
  });
  if (usual_termination == nullptr) usual_termination = before;

  // The C library aborts where it cannot allocate. Any other abort goes on once this returns.
  struct sigaction action {};
  action.sa_handler = [](int signal) {
    if (errno == ENOMEM) end_at_once(kMemoryRefused);
    static_cast<void>(raise(signal));
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(SIGABRT, &action, nullptr);
}

RemovedAtSuddenEnd::RemovedAtSuddenEnd(const std::string& path) { half_written = path.c_str(); }

RemovedAtSuddenEnd::~RemovedAtSuddenEnd() { half_written = nullptr; }

}  // namespace walsim::cli
