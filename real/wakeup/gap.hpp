// The lost wakeup on a real server: a commit is flushed while gdb holds the walsender.
#pragma once

#include <chrono>
#include <string>

#include "real/host/postmaster.hpp"
#include "sim/trace/trace.hpp"

namespace walsim::real {

// Functions of PostgreSQL that WalSndWait() calls.
struct HoldPoints {
  std::string gap;      // the one that the walsender has yet to enter when the flush comes
  std::string control;  // the next one
};

// Throws ModelError unless the trace ends with a walsender that sleeps through a flush.
HoldPoints hold_points(const sim::Trace& trace);

// The standby's status message is what ends a lost wakeup. PostgreSQL's default is 10 s. The time
// that gdb takes to attach comes off the stall, and on a busy machine that is over a second.
inline constexpr std::chrono::seconds kStatusInterval{5};

// An idle stock primary, with pg_receivewal as its synchronous standby.
class HeldPrimary {
 public:
  explicit HeldPrimary(Installation postgres);

  // Holds the walsender at the entry of `function` until a commit is flushed and waits for the
  // standby. Returns the seconds from letting it go until the commit returns.
  double commit_wait(const std::string& function);

 private:
  pid_t await_row(const std::string& what, const std::string& sql);

  Path debugger_;
  Workspace workspace_;
  Postmaster server_;
  Child standby_;
  Connection observer_;
  Connection committer_;
  pid_t walsender_;
};

}  // namespace walsim::real
