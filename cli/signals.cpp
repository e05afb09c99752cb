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
#include "sim/base/hooks.hpp"
#include "sim/process/fatal.hpp"

namespace walsim::cli {
namespace {

using SignalClock = std::chrono::steady_clock;

// timeout(1) signals both the program and its group, which is one request.
constexpr std::chrono::milliseconds kSameRequest{100};

constexpr std::string_view kMemoryRefused = "the system refused more memory";

SIM_UNWATCHED std::atomic<bool> interrupt_flag;
SIM_UNWATCHED std::atomic<bool> terminate_flag;
SIM_UNWATCHED std::atomic<SignalClock::duration> first_signal;
SIM_UNWATCHED std::atomic<bool> memory_was_refused;
std::atomic<const char*> half_written;
std::terminate_handler usual_termination;

// A server that `confirm` started is told by the kernel, and its folder has a janitor.
[[noreturn]] void end_at_once(ExitCode code, std::string_view message) {
  if (const char* path = half_written) unlink(path);
  const std::string_view heading =
      code == ExitCode::incomplete ? "walsim: incomplete: " : "walsim: the model is at fault: ";
  for (const std::string_view part : {heading, message, std::string_view("\n")}) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, part.data(), part.size());
  }
  _exit(static_cast<int>(code));
}

void on_interrupt(int signal) {
  const SignalClock::duration now = SignalClock::now().time_since_epoch();
  if (signal == SIGTERM) terminate_flag = true;
  if (!interrupt_flag) {
    first_signal = now;
    interrupt_flag = true;
  } else if (now - first_signal.load() > kSameRequest) {
    end_at_once(ExitCode::incomplete, "interrupted twice");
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
    if (memory_was_refused) end_at_once(ExitCode::incomplete, kMemoryRefused);
    usual_termination();
  });
  if (usual_termination == nullptr) usual_termination = before;

  // The C library aborts where it cannot allocate. Any other abort goes on once this returns.
  struct sigaction action {};
  action.sa_handler = [](int signal) {
    if (errno == ENOMEM) end_at_once(ExitCode::incomplete, kMemoryRefused);
    static_cast<void>(raise(signal));
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(SIGABRT, &action, nullptr);
}

void catch_fatal_errors() {
  sim::catch_fatal_errors([](sim::Fatal kind, std::string_view message) {
    end_at_once(kind == sim::Fatal::broken_rule ? ExitCode::mismatch : ExitCode::incomplete,
                message);
  });
}

RemovedAtSuddenEnd::RemovedAtSuddenEnd(const std::string& path) { half_written = path.c_str(); }

RemovedAtSuddenEnd::~RemovedAtSuddenEnd() { half_written = nullptr; }

}  // namespace walsim::cli
