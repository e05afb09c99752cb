// One process under ptrace: its registers, its memory and its stops.
#pragma once

#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "sim/base/errors.hpp"
#include "sim/base/pinned.hpp"

namespace walsim::sim::native {

using Address = std::uint64_t;
using Arguments = std::array<std::uint64_t, 6>;

inline constexpr std::uint8_t kTrapInstruction = 0xCC;

// In orig_rax, it keeps the kernel from making or restarting a system call.
inline constexpr std::uint64_t kNoCall = UINT64_MAX;

// What waitpid() has said.
struct Stop {
  [[nodiscard]] bool is_end() const { return !WIFSTOPPED(status); }
  [[nodiscard]] int event() const { return status >> 16; }
  [[nodiscard]] bool is_call_exit() const { return status >> 8 == (SIGTRAP | 0x80); }
  [[nodiscard]] bool is_signal(int number) const { return !is_end() && status >> 8 == number; }
  [[nodiscard]] int signal() const { return WSTOPSIG(status); }

  int status = 0;
};

struct BadAddress : InputError {
  BadAddress() : InputError("a process has no memory at an address that it gave") {}
};

// A set of signals as the kernel has it.
using Signals = std::uint64_t;
constexpr Signals signal_bit(int number) { return Signals{1} << (number - 1); }

// A handle, which does not own the process. All but wait() and await() are for one that is stopped,
// on the thread that traces it. `registers` is a copy, as of the last load_registers().
class Tracee {
 public:
  explicit Tracee(pid_t pid) : pid_(pid) {}

  [[nodiscard]] pid_t pid() const { return pid_; }  // outside its namespace

  void load_registers();
  void store_registers() const;
  [[nodiscard]] Arguments call_arguments() const;
  [[nodiscard]] Arguments function_arguments() const;

  // These throw BadAddress.
  void read(Address from, std::span<std::byte> into) const;
  void write(Address to, std::span<const std::byte> bytes) const;
  [[nodiscard]] std::string bytes(Address from, std::size_t count) const;
  [[nodiscard]] std::string text(Address from) const;

  template <class T>
  [[nodiscard]] T get(Address from) const {
    T value;
    read(from, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  // Nothing happens at address 0.
  template <class T>
  void put(Address to, const T& value) const {
    if (to != 0) write(to, std::as_bytes(std::span(&value, 1)));
  }

  // Changes a byte of code in this process alone, and returns the old one.
  std::uint8_t patch(Address at, std::uint8_t byte) const;

  void resume(__ptrace_request how, int signal = 0) const;
  [[nodiscard]] std::optional<Stop> wait() const;  // nothing if a signal to us came first
  [[nodiscard]] Stop await() const;
  Stop run(__ptrace_request how) const;

  // Runs from a system call's entry to its exit, with the registers loaded.
  void finish_call();

  // Sets the registers to before the system call at whose entry it stands.
  void rewind_call();

  // Makes a system call through the code at `gadget`, which is that and a trap. It leaves any call
  // whose entry the process was at, and has the same registers afterwards.
  std::int64_t inject(Address gadget, long number, const Arguments& arguments);

  [[nodiscard]] pid_t new_child() const;  // at a fork's event
  [[nodiscard]] siginfo_t signal_info() const;
  [[nodiscard]] Signals pending_signals() const;
  [[nodiscard]] Signals blocked_signals() const;

  // Keeps signal handlers from running while the supervisor moves the process for its own ends.
  class Undisturbed : Pinned {
   public:
    explicit Undisturbed(const Tracee& tracee);
    ~Undisturbed();

   private:
    pid_t pid_;
    Signals blocked_;
  };

  user_regs_struct registers{};

 private:
  pid_t pid_;
};

}  // namespace walsim::sim::native
