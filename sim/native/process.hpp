// A Linux process between two of its steps.
#pragma once

#include <poll.h>
#include <sys/syscall.h>

#include <optional>
#include <string>
#include <vector>

#include "sim/native/breakpoints.hpp"
#include "sim/native/executable.hpp"
#include "sim/native/open_file.hpp"
#include "sim/run/schedule.hpp"

namespace walsim::sim::native {

// What a system call waits for. Any one of these will do, and so will a signal.
struct Wait {
  // A sleep that nothing but its time is meant to end.
  [[nodiscard]] bool is_nap() const {
    return deadline && descriptors.empty() && futex == 0 && !is_hang;
  }

  std::vector<pollfd> descriptors{};  // the process's own
  std::vector<pollfd> copies{};       // the same in the supervisor; -1 where it has none
  std::optional<Duration> deadline{};
  Address futex = 0;
  bool for_child = false;
  bool is_hang = false;  // the call has not begun, and no signal helps
  bool is_over = false;  // by a futex's wake, or a vfork's end
};

// What ends a wait now.
enum class Wake : std::uint8_t { none, event, signal, timeout };

// Of bytes, in memory or in a file.
struct Range {
  [[nodiscard]] bool contains(Address address) const { return address - start < size; }

  Address start = 0;
  std::uint64_t size = 0;
};

// The Kernel owns it and keeps it after its end, so a pointer to it is good for the whole run.
struct Process : Pinned {
  enum class At : std::uint8_t { start, call, breakpoint, spin, vfork, end };

  Process(const Tracee& its_tracee, std::size_t its_number)
      : tracee(its_tracee), number(its_number) {}

  [[nodiscard]] bool has_ended() const { return at == At::end; }
  [[nodiscard]] bool is_at_call(long wanted) const { return at == At::call && call == wanted; }
  [[nodiscard]] bool is_at_open() const { return is_at_call(SYS_open) || is_at_call(SYS_openat); }
  [[nodiscard]] bool is_at_sync() const {
    return is_at_call(SYS_fsync) || is_at_call(SYS_fdatasync);
  }
  [[nodiscard]] bool is_at_write() const {
    return is_at_call(SYS_write) || is_at_call(SYS_writev) || is_at_call(SYS_pwrite64) ||
           is_at_call(SYS_pwritev);
  }
  [[nodiscard]] bool hangs() const { return wait && wait->is_hang && !is_ready; }
  [[nodiscard]] const OpenFile* file(std::uint64_t descriptor) const {
    const auto found = files.find(static_cast<int>(descriptor));
    return found != files.end() ? found->second.get() : nullptr;
  }

  // For the executable that it runs.
  [[nodiscard]] Address address_of(Site site, const Executable& code) const {
    return entry + (site - code.entry());
  }
  [[nodiscard]] Site site_of(Address address, const Executable& code) const {
    return code.entry() + (address - entry);
  }

  Tracee tracee;
  const std::size_t number;  // in order of birth
  pid_t inner_pid = 0;       // as it knows itself
  Process* parent = nullptr;
  std::string name;
  std::string program;       // the path that it last executed
  std::string folder;        // that it works in, from the writable one
  Address entry = 0;         // of that program, as loaded
  std::size_t family = 0;    // the same for all that have forked from one exec
  Address command_line = 0;  // which a program may overwrite with a title

  At at = At::start;
  long call = -1;
  Arguments arguments{};
  std::optional<Wait> wait;
  bool is_ready = true;
  int status = 0;  // once it has ended, as wait() gives it

  OpenFiles files;
  Breakpoints breakpoints;
  std::optional<Duration> alarm;
  bool may_have_signal = false;
  bool is_reaped = false;
  bool holds_parent = false;   // as the child of a vfork
  std::vector<Range> watched;  // shared memory whose every access is reported
  Address last_access = 0;
  unsigned repeated_accesses = 0;
};

}  // namespace walsim::sim::native
